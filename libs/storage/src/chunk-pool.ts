// Buffers for bytes that are read only to be sent. A fresh buffer costs a page fault for every 4 KB, and
// hurries the next full garbage collection.

const SMALLEST_BYTES = 64 * 2 ** 10;
const MOST_IDLE_BYTES = 32 * 2 ** 20;

/** By length, which is a power of two. */
const idle = new Map<number, Buffer[]>();
const lent = new WeakMap<Uint8Array, Buffer>();
let idleBytes = 0;

/** It holds another read's bytes, so it must be filled whole, and its `buffer` must not be used. */
export function takeChunk(length: number): Uint8Array {
  if (length < SMALLEST_BYTES) return Buffer.allocUnsafeSlow(length);
  const capacity = 2 ** Math.ceil(Math.log2(length));
  const used = idle.get(capacity)?.pop();
  if (used) idleBytes -= capacity;
  const buffer = used ?? Buffer.allocUnsafeSlow(capacity);
  const chunk = buffer.subarray(0, length);
  lent.set(chunk, buffer);
  return chunk;
}

/** For a chunk's last user, and optional. It ignores anything that is not the very chunk that was taken. */
export function returnChunk(chunk: Uint8Array): void {
  const buffer = lent.get(chunk);
  lent.delete(chunk);
  if (!buffer || idleBytes + buffer.length > MOST_IDLE_BYTES) return;
  idleBytes += buffer.length;
  idle.set(buffer.length, [...(idle.get(buffer.length) ?? []), buffer]);
}
