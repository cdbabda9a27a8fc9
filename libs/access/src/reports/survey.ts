import { setImmediate as nextTurn } from 'node:timers/promises';
import { WeirError } from '#lib/errors';
import type { Securable } from '#lib/policy';
import { compareTexts } from '#lib/policy-files';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';

const TURN_MS = 10;
const BATCH_ROWS = 1000;

/** Lets other requests in between the steps of a long computation, and ends it when its caller has left. */
export class Pacer {
  private since = performance.now();

  constructor(private readonly signal: AbortSignal | undefined) {}

  get isDue(): boolean {
    return performance.now() - this.since >= TURN_MS;
  }

  async pause(): Promise<void> {
    await nextTurn();
    if (this.signal?.aborted) throw new WeirError('CANCELLED', 'The report was cancelled');
    this.since = performance.now();
  }
}

/** One object's rows: a list for each principal, in order of lower-case name. An empty list only marks a step. */
export type RowsOf<Row> = (object: Securable) => Iterable<readonly Row[]>;

/** A report on many objects, all from one state. Its rows are computed as they are taken, by object and principal. */
export class Survey<Row extends { readonly principal: string }> {
  private readonly objects: readonly (readonly [key: string, object: Securable])[];

  constructor(
    /** They say what the report leaves out. */
    readonly warnings: readonly string[],
    objects: readonly Securable[],
    private readonly rowsOf: RowsOf<Row>,
    private readonly pacer: Pacer,
  ) {
    this.objects = objects
      .map((object) => [`${object.fullName}\n${object.kind}\n`, object] as const)
      .sort(([a], [b]) => compareTexts(a, b));
  }

  async *batches(): AsyncIterable<readonly Row[]> {
    let batch: Row[] = [];
    for await (const { rows } of this.from('')) {
      for (const row of rows) batch.push(row);
      if (batch.length < BATCH_ROWS) continue;
      yield batch;
      batch = [];
    }
    yield batch;
  }

  async page(request: PageRequest): Promise<Page<Row> & { readonly warnings: readonly string[] }> {
    const { limit, after = '' } = pageBounds(request);
    const found: { key: string; row: Row }[] = [];
    for await (const { objectKey, rows } of this.from(after)) {
      for (const [place, row] of rows.entries()) {
        const key = `${objectKey}${row.principal.toLowerCase()}\n${String(place).padStart(9, '0')}`;
        if (key > after) found.push({ key, row });
      }
      if (found.length > limit) break;
    }
    const page = toPage(found, limit, ({ key }) => key);
    return { ...page, items: page.items.map(({ row }) => row), warnings: this.warnings };
  }

  private async *from(after: string): AsyncIterable<{ objectKey: string; rows: readonly Row[] }> {
    const { pacer } = this;
    for (const [objectKey, object] of this.objects) {
      if (objectKey < after && !after.startsWith(objectKey)) continue;
      if (pacer.isDue) await pacer.pause();
      for (const rows of this.rowsOf(object)) {
        if (rows.length > 0) yield { objectKey, rows };
        if (pacer.isDue) await pacer.pause();
      }
    }
  }
}
