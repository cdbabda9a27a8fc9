import { Agent } from 'node:http';
import { connect, type TcpNetConnectOpts } from 'node:net';

const READ_BYTES = 256 * 2 ** 10;

/**
 * For endpoints without TLS. Node reads 64 KB at a time, each into a new buffer, which doubles the CPU time of a
 * download. Here a connection has one larger buffer, from which Node's HTTP parser copies the body at once.
 */
export class LargeReadsAgent extends Agent {
  constructor() {
    super({ keepAlive: true });
  }

  override createConnection(options: object): ReturnType<typeof connect> {
    const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
    const callback = (length: number): boolean => {
      socket.emit('data', buffer.subarray(0, length));
      return true;
    };
    const socket = connect({ ...(options as TcpNetConnectOpts), onread: { buffer, callback } });
    return socket;
  }
}
