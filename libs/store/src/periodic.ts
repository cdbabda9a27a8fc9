import { Logger } from '@nestjs/common';
import { messageOf } from '#lib/errors';

/** Background work that repeats, never overlaps itself and does not keep the process alive. */
export class Periodic {
  private readonly timer: NodeJS.Timeout;
  private running: Promise<void> | undefined;
  private failing = false;

  constructor(
    private readonly name: string,
    intervalMs: number,
    private readonly work: () => Promise<unknown>,
  ) {
    this.timer = setInterval(() => {
      this.running ??= this.run().finally(() => (this.running = undefined));
    }, intervalMs).unref();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.running;
  }

  private async run(): Promise<void> {
    try {
      await this.work();
      this.failing = false;
    } catch (error) {
      if (!this.failing)
        new Logger('Store').warn(`${this.name} failed and will be retried: ${messageOf(error)}`);
      this.failing = true;
    }
  }
}
