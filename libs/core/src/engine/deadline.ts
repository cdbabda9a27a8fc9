/** A timer that can be paused. It starts at once. */
export class Deadline {
  private timer: NodeJS.Timeout | undefined;
  private resumedAt = 0;
  private isOver = false;

  constructor(
    private remainingMs: number,
    private readonly onExpiry: () => void,
  ) {
    this.resume();
  }

  pause(): void {
    clearTimeout(this.timer);
    this.remainingMs -= performance.now() - this.resumedAt;
  }

  resume(): void {
    this.resumedAt = performance.now();
    if (this.isOver || this.remainingMs === Infinity) return;
    // Steps that are each shorter than a timer's least delay would otherwise never let it fire.
    if (this.remainingMs <= 0) this.onExpiry();
    else this.timer = setTimeout(this.onExpiry, this.remainingMs).unref();
  }

  clear(): void {
    this.isOver = true;
    clearTimeout(this.timer);
  }
}
