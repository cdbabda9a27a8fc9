const ALIGNMENT = 8;

/** Memory that is used again for each batch. Node collects its whole heap for every 64 MB of new buffers. */
export class Arena {
  private block = new Uint8Array();
  private used = 0;

  /** Zeros, which last until `reset`. */
  bytes(length: number): Uint8Array {
    if (this.used + length > this.block.length) {
      this.block = new Uint8Array(Math.max(length, 2 * this.used));
      this.used = 0;
    }
    const start = this.used;
    this.used += Math.ceil(length / ALIGNMENT) * ALIGNMENT;
    return this.block.subarray(start, start + length);
  }

  integers(length: number): Int32Array {
    const { buffer, byteOffset } = this.bytes(length * Int32Array.BYTES_PER_ELEMENT);
    return new Int32Array(buffer, byteOffset, length);
  }

  reset(): void {
    this.block.fill(0, 0, this.used);
    this.used = 0;
  }
}
