import { Server } from 'node:net';

// For a server that takes a port but no address, and would listen on every interface.
const { listen } = Server.prototype;
Server.prototype.listen = function (port, callback) {
  return listen.call(this, Number(port), '127.0.0.1', callback);
};
