/** Runs a few tasks at a time. One that outlasts the queue's patience goes on, but gives up its place. */
export class PatientQueue {
  private readonly waiting: (() => void)[] = [];

  constructor(
    private free: number,
    private readonly patienceMs: number,
  ) {}

  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));

    let hasPlace = true;
    const giveUpPlace = (): void => {
      if (!hasPlace) return;
      hasPlace = false;
      const next = this.waiting.shift();
      if (next) next();
      else this.free++;
    };
    const patience = setTimeout(giveUpPlace, this.patienceMs).unref();
    try {
      return await task();
    } finally {
      clearTimeout(patience);
      giveUpPlace();
    }
  }
}
