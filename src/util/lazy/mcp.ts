export {
  auth,
  Client,
  extractWWWAuthenticateParams,
  InsufficientScopeError,
  ReadBuffer,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  serializeMessage,
} from '@modelcontextprotocol/client';
