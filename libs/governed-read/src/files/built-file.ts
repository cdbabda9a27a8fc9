import { closeSync, fstatSync, openSync, read, readSync } from 'node:fs';
import fs from 'node:fs/promises';
import { promisify } from 'node:util';
import type { BuiltLayout } from '#lib/core';
import { type ByteRange, diskFailure, takeChunk } from '#lib/storage';

const LENGTH_BYTES = 4;
const CHUNK_BYTES = 2 ** 20;
const readAt = promisify(read);

/** Ends the built column chunks with their layout and its length, so that one rename makes both appear. */
export async function sealBuiltFile(file: string, layout: BuiltLayout): Promise<number> {
  const json = Buffer.from(JSON.stringify(layout));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(json.length);
  // A crash must not leave a file of the right name whose content never reached the disk.
  await fs.appendFile(file, Buffer.concat([json, length]), { flush: true });
  return layout.builtBytes + json.length + LENGTH_BYTES;
}

export type Sealed = Pick<BuiltFile, 'layout' | 'size'>;

/** An open file of the cache. It stays readable when the cache removes it. */
export class BuiltFile {
  private constructor(
    private readonly descriptor: number,
    readonly layout: BuiltLayout,
    readonly size: number,
  ) {}

  /**
   * Undefined where it is missing or cut short. Synchronous, so that no eviction comes between a build and this.
   * What is `known` from an earlier opening saves reading the layout, which grows with the row groups.
   */
  static open(file: string, known?: Sealed): BuiltFile | undefined {
    let descriptor: number;
    try {
      descriptor = openSync(file, 'r');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw diskFailure(error);
    }
    const { size } = fstatSync(descriptor);
    const layout = known?.size === size ? known.layout : layoutIn(descriptor, size);
    if (layout) return new BuiltFile(descriptor, layout, size);
    closeSync(descriptor);
    return undefined;
  }

  async *read({ start, end }: ByteRange): AsyncIterable<Uint8Array> {
    for (let position = start; position < end; position += CHUNK_BYTES) {
      const chunk = takeChunk(Math.min(CHUNK_BYTES, end - position));
      const { bytesRead } = await readAt(this.descriptor, chunk, 0, chunk.length, position);
      if (bytesRead < chunk.length) throw diskFailure(new Error('a built file was cut short'));
      yield chunk;
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

function layoutIn(descriptor: number, size: number): BuiltLayout | undefined {
  const bytesAt = (position: number, length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    readSync(descriptor, bytes, 0, length, position);
    return bytes;
  };
  try {
    const length = bytesAt(size - LENGTH_BYTES, LENGTH_BYTES).readUInt32LE();
    const start = size - LENGTH_BYTES - length;
    if (start < 0) return undefined;
    const layout = JSON.parse(bytesAt(start, length).toString()) as BuiltLayout;
    return layout.builtBytes === start ? layout : undefined;
  } catch {
    return undefined;
  }
}
