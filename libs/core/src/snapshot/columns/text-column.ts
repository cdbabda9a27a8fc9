/** UTF-8 texts that share one buffer. A length of 0 stands for no text. */
export interface TextColumn {
  readonly bytes: Uint8Array;
  readonly starts: Uint32Array;
  readonly lengths: Uint32Array;
}

/** A Buffer comes back from another thread as a plain Uint8Array. */
export function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function textReader({ bytes, starts, lengths }: TextColumn): (row: number) => string {
  const buffer = bufferOf(bytes);
  return (row) => (lengths[row] ? buffer.toString('utf8', starts[row], starts[row]! + lengths[row]) : '');
}

export function textColumnOf(count: number, textAt: (row: number) => string | undefined): TextColumn {
  const starts = new Uint32Array(count);
  const lengths = new Uint32Array(count);
  let bytes = Buffer.allocUnsafeSlow(0);
  let used = 0;
  const resize = (size: number): void => {
    const resized = Buffer.allocUnsafeSlow(size);
    bytes.copy(resized, 0, 0, used);
    bytes = resized;
  };
  for (let row = 0; row < count; row++) {
    const text = textAt(row);
    if (!text) continue;
    const mostNeeded = used + text.length * 3;
    if (mostNeeded > bytes.length) resize(mostNeeded * 2);
    starts[row] = used;
    used += lengths[row] = bytes.write(text, used);
  }
  resize(used);
  return { bytes, starts, lengths };
}
