/** A query's part of the budget. */
export interface MemoryShare {
  /** It never waits: a share that grows past the budget holds up new queries instead. */
  resize(bytes: number): void;
  release(): void;
}

interface Holder {
  readonly owner: string;
  bytes: number;
}

/** Starts a query only when all the memory that it may use is free. */
export class MemoryBudget {
  private readonly holders = new Set<Holder>();
  /** In order of arrival. */
  private readonly waiting = new Map<Holder, () => void>();

  constructor(
    private readonly totalBytes: number,
    private readonly queryBytes: number,
  ) {}

  /** The signal ends only the wait. */
  take(owner: string, signal: AbortSignal): Promise<MemoryShare> {
    signal.throwIfAborted();
    const holder = { owner, bytes: this.queryBytes };
    const share: MemoryShare = {
      resize: (bytes) => {
        holder.bytes = bytes;
        this.admit();
      },
      release: () => {
        this.holders.delete(holder);
        this.admit();
      },
    };
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.waiting.delete(holder);
        reject(signal.reason);
      };
      signal.addEventListener('abort', leave, { once: true });
      this.waiting.set(holder, () => {
        signal.removeEventListener('abort', leave);
        resolve(share);
      });
      this.admit();
    });
  }

  private admit(): void {
    for (const [holder, start] of this.waiting) {
      if (!this.hasRoomFor(holder.owner)) continue;
      this.waiting.delete(holder);
      this.holders.add(holder);
      start();
    }
  }

  /** The last share is kept for those who have none, so that one owner cannot hold up all the others. */
  private hasRoomFor(owner: string): boolean {
    let [free, owned] = [this.totalBytes, 0];
    for (const holder of this.holders) {
      free -= holder.bytes;
      if (holder.owner === owner) owned += holder.bytes;
    }
    return free >= (owned >= this.queryBytes ? 2 : 1) * this.queryBytes;
  }
}
