import { WeirError } from '#lib/errors';

const MAX_DEPTH = 32;
/** An empty struct takes one byte, so the size of a body bounds neither what is made from it nor the time. */
const MAX_ITEMS = 500_000;

export const malformed = (why: string): WeirError =>
  new WeirError('INVALID_ARGUMENT', `The request is not a call in Thrift's binary protocol: ${why}`);

export class Input {
  private offset = 0;
  private depth = 0;
  private items = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    if (length < 0 || this.offset + length > this.bytes.length) throw malformed('it ends too early');
    return this.bytes.subarray(this.offset, (this.offset += length));
  }

  byte(): number {
    return this.take(1).readInt8();
  }

  /** The size of a list or a map. */
  count(): number {
    const count = this.take(4).readUInt32BE();
    this.expectItems(count);
    return count;
  }

  /** Items of lists and maps, and fields of structs. */
  expectItems(count: number): void {
    if ((this.items += count) > MAX_ITEMS) throw malformed(`it has more than ${MAX_ITEMS} items and fields`);
  }

  nested<T>(read: () => T): T {
    if (++this.depth > MAX_DEPTH) throw malformed('it is nested too deeply');
    const value = read();
    this.depth--;
    return value;
  }
}

const BLOCK_BYTES = 64 * 1024;

export class Output {
  private readonly parts: Uint8Array[] = [];
  private block = Buffer.allocUnsafe(1024);
  private start = 0;
  private offset = 0;

  /** `write` must fill exactly `length` bytes, which are at most a block. */
  put(length: number, write: (block: Buffer, offset: number) => void): void {
    if (this.offset + length > this.block.length) {
      this.flush();
      this.block = Buffer.allocUnsafe(BLOCK_BYTES);
      this.start = this.offset = 0;
    }
    write(this.block, this.offset);
    this.offset += length;
  }

  append(bytes: Uint8Array): void {
    if (bytes.length < 1024) return this.put(bytes.length, (block, offset) => block.set(bytes, offset));
    this.flush();
    this.parts.push(bytes);
  }

  /** Long values are among the parts as they were given, not copied. */
  end(): readonly Uint8Array[] {
    this.flush();
    return this.parts;
  }

  private flush(): void {
    this.parts.push(this.block.subarray(this.start, this.offset));
    this.start = this.offset;
  }
}
