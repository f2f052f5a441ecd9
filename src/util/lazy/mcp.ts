export {
  Client,
  ReadBuffer,
  StreamableHTTPClientTransport,
  serializeMessage,
} from '@modelcontextprotocol/client';
