import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyReply } from 'fastify';
import { hasCode, WeirError } from '#lib/errors';
import { logFailure } from '../logging/failure-log.js';

/** A client that stops reading would otherwise hold its scan for good. */
const STALL_LIMIT_MS = 300_000;

export interface StreamedReply {
  readonly status?: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: AsyncIterable<Uint8Array>;
}

/** Takes the response over from Fastify, with the headers that hooks have set. */
export function writeHead(reply: FastifyReply, status: number, headers: OutgoingHttpHeaders): ServerResponse {
  return reply.hijack().raw.writeHead(status, { ...(reply.getHeaders() as OutgoingHttpHeaders), ...headers });
}

/**
 * Sends the body as fast as the client reads it. A failure before the first chunk is thrown, and gets
 * a status. A later one resets the connection, so that no client takes a part for the whole.
 */
export async function streamReply(
  reply: FastifyReply,
  { status = 200, headers, body }: StreamedReply,
): Promise<void> {
  const { raw } = reply;
  const start = (): void => {
    if (!raw.headersSent) writeHead(reply, status, headers);
  };
  try {
    for await (const chunk of body) {
      start();
      await send(raw, chunk);
    }
    start();
    raw.end();
  } catch (error) {
    if (!raw.headersSent) throw error;
    if (!hasCode(error, 'CANCELLED')) logFailure(reply.request, error, 'result failed midway');
    if (raw.socket?.destroyed === false) breakOff(raw.socket);
  }
}

/** To an HTTP/1.0 client, such as a proxy, a plain close marks the proper end. TLS has its own mark, which this omits. */
function breakOff(socket: Socket): void {
  if ('encrypted' in socket) socket.destroy();
  else socket.resetAndDestroy();
}

/** Settles when the system has taken the chunk. */
function send(response: ServerResponse, chunk: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    const settle = (failed: boolean): void => {
      clearTimeout(stall);
      response.off('close', fail);
      if (failed) reject(new WeirError('CANCELLED', 'The client stopped reading'));
      else resolve();
    };
    const fail = (): void => settle(true);
    const stall = setTimeout(fail, STALL_LIMIT_MS);
    response.once('close', fail);
    if (response.destroyed) fail();
    else response.write(chunk, (error) => settle(Boolean(error)));
  });
}
