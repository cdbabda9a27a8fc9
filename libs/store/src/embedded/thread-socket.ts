import { Duplex } from 'node:stream';
import type { DatabaseThread } from './database-thread.js';

const AUTHENTICATION_OK = Buffer.from('R\0\0\0\x08\0\0\0\0', 'latin1');
const READY_FOR_QUERY = Buffer.from('Z\0\0\0\x05I', 'latin1');
const ROLLBACK = Buffer.from('Q\0\0\0\x0dROLLBACK\0', 'latin1');

/**
 * Stands where `pg` expects a TCP socket. Both databases thus go through one client,
 * which encodes parameters, parses types and reports errors alike.
 */
export class ThreadSocket extends Duplex {
  private session: object | undefined;
  private batch: Buffer[] = [];

  constructor(private readonly thread: DatabaseThread) {
    super();
  }

  connect(): void {
    // There is one session, and the last connection may have ended in mid-transaction.
    this.thread.exchange(ROLLBACK).then(
      () => {
        this.session = this.thread.session;
        this.emit('connect');
      },
      (error: Error) => this.destroy(error),
    );
  }

  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  /** `pg` writes one whole message at a time. The first byte is its type, and 0 for the start-up message. */
  override _write(message: Buffer, _encoding: string, done: () => void): void {
    const type = message.toString('latin1', 0, 1);
    if (type === '\0') this.push(Buffer.concat([AUTHENTICATION_OK, READY_FOR_QUERY]));
    else if (type === 'X') this.destroy();
    else this.batch.push(message);
    if (type === 'Q' || type === 'S') this.sendBatch();
    done();
  }

  private sendBatch(): void {
    if (this.session !== this.thread.session) {
      this.destroy(new Error('The embedded database stopped'));
      return;
    }
    // Copied out of Node's shared buffer pool, all of which would otherwise be sent along.
    const request = new Uint8Array(Buffer.concat(this.batch));
    this.batch = [];
    this.thread.exchange(request).then(
      (reply) => this.push(Buffer.from(reply.buffer, reply.byteOffset, reply.byteLength)),
      (error: Error) => this.destroy(error),
    );
  }
}
