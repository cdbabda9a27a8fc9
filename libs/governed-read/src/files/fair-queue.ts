/** Work that waits for its turn. It may stand in the lines of several principals, and runs once. */
export interface Job {
  /** Never rejects. */
  run(): Promise<unknown>;
}

interface Line {
  readonly waiting: Set<Job>;
  running: number;
  lastTurn: number;
}

/** Runs a few jobs at once. A free slot goes to the principal with the fewest running, and among those in turn. */
export class FairQueue {
  private readonly lines = new Map<string, Line>();
  private running = 0;
  private turns = 0;

  constructor(private readonly slots: number) {}

  add(principalId: string, job: Job): void {
    const line = this.lines.get(principalId) ?? { waiting: new Set(), running: 0, lastTurn: 0 };
    this.lines.set(principalId, line);
    line.waiting.add(job);
    this.fillSlots();
  }

  /** Runs `work` in the principal's turn. The signal ends only the wait. */
  use<T>(principalId: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.remove(job);
        reject(signal.reason);
      };
      const job: Job = {
        run: () => {
          signal.removeEventListener('abort', leave);
          return work().then(resolve, reject);
        },
      };
      signal.addEventListener('abort', leave, { once: true });
      this.add(principalId, job);
    });
  }

  remove(job: Job): void {
    for (const [principalId, line] of this.lines) {
      line.waiting.delete(job);
      if (line.waiting.size === 0 && line.running === 0) this.lines.delete(principalId);
    }
  }

  private fillSlots(): void {
    while (this.running < this.slots) {
      const [line] = [...this.lines.values()]
        .filter(({ waiting }) => waiting.size > 0)
        .sort((a, b) => a.running - b.running || a.lastTurn - b.lastTurn);
      const [job] = line?.waiting ?? [];
      if (!line || !job) return;
      this.running++;
      line.running++;
      line.lastTurn = ++this.turns;
      this.remove(job);
      void job.run().then(() => {
        this.running--;
        line.running--;
        this.remove(job);
        this.fillSlots();
      });
    }
  }
}
