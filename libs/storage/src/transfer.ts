import { collect } from './read-ahead.js';
import type { Attempt, Sender } from './requests.js';
import type { ByteRange } from './storage.js';

/** Each chunk restarts the attempt's time-out. */
export async function* withProgress(
  attempt: Attempt,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  for await (const chunk of chunks) {
    attempt.progress();
    yield chunk;
  }
}

interface RangeRead<Call> {
  readonly send: Sender<Call, Uint8Array>;
  open(call: Call): AsyncIterable<Uint8Array> | Promise<AsyncIterable<Uint8Array>>;
  isPastEnd(error: unknown, call: Call): boolean | Promise<boolean>;
}

/** `read` for a remote store. A range that is empty, or begins past the file's end, has no bytes. */
export async function readRange<Call>(
  range: ByteRange | undefined,
  { send, open, isPastEnd }: RangeRead<Call>,
): Promise<Uint8Array> {
  if (range && range.end <= range.start) return new Uint8Array();
  return send(async (call) => {
    try {
      return Buffer.concat(await collect(await open(call)));
    } catch (error) {
      if (await isPastEnd(error, call)) return new Uint8Array();
      throw error;
    }
  });
}
