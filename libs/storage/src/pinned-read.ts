import { WeirError } from '#lib/errors';
import { displayUrl } from './location.js';
import type { ByteRange } from './storage.js';

// What every provider's `streamRange` needs.

export function replacedWhileRead(url: string): WeirError {
  return new WeirError('STORAGE_UNAVAILABLE', `${displayUrl(url)} was replaced while it was read`, {
    suggestion: 'Try again.',
  });
}

/** Passes on no byte beyond the range's length, and fails unless there are exactly that many. */
export async function* exactly(
  url: string,
  { start, end }: ByteRange,
  chunks: AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  let left = end - start;
  for await (const chunk of chunks) {
    left -= chunk.byteLength;
    if (left < 0) break;
    yield chunk;
  }
  if (left !== 0) throw wrongRange(url);
}

export function wrongRange(url: string): WeirError {
  const problem = `Cannot read ${displayUrl(url)}: the storage did not send the bytes that were asked for`;
  return new WeirError('STORAGE_UNAVAILABLE', problem);
}
