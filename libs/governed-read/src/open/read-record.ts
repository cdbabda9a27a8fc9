import type { Caller, OpenRead, ReadEnd, ReadStart } from '#lib/audit';
import type { AuditTrail } from '#lib/audit/internal';
import { hasCode, WeirError } from '#lib/errors';

export type Totals = Omit<ReadEnd, 'outcome'>;

/** The start and finish records of one read or write. To have one is to know that its start is durable. */
export class ReadRecord {
  private failure: Pick<ReadEnd, 'outcome' | 'reason'> | undefined;

  private constructor(private readonly started: OpenRead) {}

  static async start(audit: AuditTrail, caller: Caller, start: ReadStart): Promise<ReadRecord> {
    return new ReadRecord(await audit.startRead(caller, start));
  }

  /** The trail keeps the private text. */
  fail(error: unknown): void {
    const reason =
      error instanceof WeirError ? (error.refusal?.reason ?? error.message) : 'An internal error';
    this.failure = { outcome: hasCode(error, 'CANCELLED') ? 'CANCELLED' : 'FAILED', reason };
  }

  /** `complete` is false where the reader left before the end. */
  finish(totals: Totals, complete = true): Promise<void> {
    return this.started.finish({ ...totals, outcome: complete ? 'ALLOWED' : 'CANCELLED', ...this.failure });
  }

  /** Finishes however `work` ends. Work that `commits` does not fail with the trail, or its client would repeat it. */
  async around<T>(
    work: () => Promise<T>,
    totalsOf: (result: T) => Totals,
    { commits = false } = {},
  ): Promise<T> {
    const result = await work().catch(async (error: unknown) => {
      this.fail(error);
      await this.finish({ rows: 0, bytes: 0 });
      throw error;
    });
    await this.finish(totalsOf(result)).catch((error: unknown) => {
      if (!commits) throw error;
    });
    return result;
  }
}
