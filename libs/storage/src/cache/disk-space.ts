import fs from 'node:fs';
import path from 'node:path';
import { WeirError } from '#lib/errors';

/** Caches leave this much above the reserve, so that work seldom has to be stopped. */
const HEADROOM_BYTES = 128 * 2 ** 20;
/** DuckDB cannot be told how much it may write, and writes gigabytes a second. */
const WATCH_INTERVAL_MS = 25;

/** Keeps a reserve free on the cache directory's disk. Caches shrink first, and then work that writes is refused. */
export class DiskSpace {
  private readonly caches: (() => boolean)[] = [];
  private readonly watchers = new Set<(error: WeirError) => void>();
  private timer: NodeJS.Timeout | undefined;
  /** What writes under way have announced. */
  private promisedBytes = 0;

  constructor(
    private readonly directory: string,
    private readonly reservedBytes = 0,
  ) {}

  /** How much may be written now. Negative once the reserve has been touched. */
  get room(): number {
    return freeBytes(this.directory) - this.reservedBytes;
  }

  /** `evictOne` deletes one file synchronously, and returns false if none is left. */
  addCache(evictOne: () => boolean): void {
    this.caches.push(evictOne);
  }

  /** Shrinks the caches as far as needed, and says whether that many bytes fit. */
  makeRoom(bytes = 0): boolean {
    for (;;) {
      const left = this.room - bytes;
      if (left >= HEADROOM_BYTES || !this.caches.some((evictOne) => evictOne())) return left >= 0;
    }
  }

  /** Like `makeRoom`, beside the writes that are under way. */
  fits(bytes: number): boolean {
    return this.makeRoom(this.promisedBytes + bytes);
  }

  /** Runs a write of a known size, unless it would touch the reserve. */
  async write<T>(bytes: number, work: () => Promise<T>): Promise<T> {
    if (!this.fits(bytes)) throw this.noRoom();
    this.promisedBytes += bytes;
    try {
      return await work();
    } finally {
      this.promisedBytes -= bytes;
    }
  }

  /** For writes of an unknown size. Calls `onFull` while the reserve is touched, until the result is called. */
  watch(onFull: (error: WeirError) => void): () => void {
    this.watchers.add(onFull);
    this.timer ??= setInterval(() => this.check(), WATCH_INTERVAL_MS).unref();
    return () => {
      this.watchers.delete(onFull);
      if (this.watchers.size > 0) return;
      clearInterval(this.timer);
      this.timer = undefined;
    };
  }

  private check(): void {
    try {
      if (!this.makeRoom()) for (const onFull of this.watchers) onFull(this.noRoom());
    } catch {
      // Whatever is wrong with the disk also reaches the work that uses it. Thrown here, it would end the process.
    }
  }

  private noRoom(): WeirError {
    const reserve = `, but for the ${Math.round(this.reservedBytes / 2 ** 20)} MB that are kept free`;
    return new WeirError(
      'STORAGE_UNAVAILABLE',
      `No room for the work: the cache directory's disk is full${this.reservedBytes > 0 ? reserve : ''}`,
      { public: true, suggestion: 'An operator can free space there.' },
    );
  }
}

/** Synchronous, like eviction, so that two writers cannot both take the last room. */
function freeBytes(directory: string): number {
  if (!fs.existsSync(directory)) return freeBytes(path.dirname(directory));
  const { bavail, blocks, bsize } = fs.statfsSync(directory);
  // Some network file systems report no size at all.
  return blocks === 0 ? Infinity : bavail * bsize;
}
