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

  /**
   * `complete` is false where the reader left before the end. A read that went well does not wait for its record.
   * One that failed does, since its error may point to the trail.
   */
  async finish(totals: Totals, complete = true): Promise<void> {
    const end: ReadEnd = { ...totals, outcome: complete ? 'ALLOWED' : 'CANCELLED', ...this.failure };
    if (end.outcome === 'ALLOWED') this.started.finishSoon(end);
    else await this.started.finish(end);
  }

  /** Finishes however `work` ends. Work that `commits` waits for its record, but does not fail with it, or its client would repeat it. */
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
    const totals = totalsOf(result);
    if (commits) await this.started.finish({ ...totals, outcome: 'ALLOWED' }).catch(() => undefined);
    else await this.finish(totals);
    return result;
  }
}

const NOTHING: Totals = { rows: 0, bytes: 0 };

/** The records of all the tables of one query. Each gets the totals of the whole result. */
export class ReadRecords {
  private constructor(
    private readonly records: readonly ReadRecord[],
    private readonly culpritOf: (error: unknown) => number | undefined,
  ) {}

  /** `culpritOf` gives the place of the table that an error is about. */
  static async start(
    starts: readonly (() => Promise<ReadRecord>)[],
    culpritOf: (error: unknown) => number | undefined = () => undefined,
  ): Promise<ReadRecords> {
    const settled = await Promise.allSettled(starts.map((start) => start()));
    const records = new ReadRecords(
      settled.flatMap((each) => (each.status === 'fulfilled' ? each.value : [])),
      culpritOf,
    );
    const failed = settled.find((each) => each.status === 'rejected');
    if (!failed) return records;
    await records.finish(NOTHING, false).catch(() => undefined);
    throw failed.reason;
  }

  /** Whoever audits one table is not told of another's files. */
  fail(error: unknown): void {
    for (const [place, record] of this.records.entries()) record.fail(this.toldTo(place, error));
  }

  async finish(totals: Totals, complete = true): Promise<void> {
    await Promise.all(this.records.map((record) => record.finish(totals, complete)));
  }

  /** For work that commits. */
  async around<T>(work: () => Promise<T>, totalsOf: (result: T) => Totals): Promise<T> {
    const result = await work().catch(async (error: unknown) => {
      this.fail(error);
      await this.finish(NOTHING);
      throw error;
    });
    await Promise.all(
      this.records.map((record) => record.around(async () => result, totalsOf, { commits: true })),
    );
    return result;
  }

  private toldTo(place: number, error: unknown): unknown {
    if ((this.culpritOf(error) ?? place) === place) return error;
    return new WeirError('INTERNAL', 'Another table of the query could not be read');
  }
}
