import type { Database } from '#lib/store/internal';
import { SIGNED_COLUMNS, type StoredRecord } from './record.js';

const MAX_BATCH = 200;
/** How long a record that nobody waits for may wait for another's commit. */
const LINGER_MS = 100;
const COLUMNS = [...SIGNED_COLUMNS, 'signature'].join(', ');

const INSERT = `
  WITH records AS (
    INSERT INTO audit_records (${COLUMNS})
    SELECT ${COLUMNS} FROM jsonb_populate_recordset(NULL::audit_records, $1) RETURNING seq
  ), texts AS (
    INSERT INTO audit_texts
    SELECT * FROM jsonb_to_recordset($1) AS given (id uuid, statement text, predicate text, reason text)
    WHERE coalesce(statement, predicate, reason) IS NOT NULL
  )
  INSERT INTO audit_unsealed SELECT seq FROM records`;

interface Waiting {
  readonly record: StoredRecord;
  resolve(): void;
  reject(error: unknown): void;
}

export class RecordWriter {
  private readonly queue: Waiting[] = [];
  private draining: Promise<void> | undefined;
  private lingering: NodeJS.Timeout | undefined;

  constructor(private readonly database: Database) {}

  /** In the current transaction, if there is one. */
  async insert(records: readonly StoredRecord[]): Promise<void> {
    await this.database.query(INSERT, [JSON.stringify(records)]);
  }

  /** Resolves once the record is durable. Records that arrive during one commit share the next. */
  commit(record: StoredRecord): Promise<void> {
    return new Promise((resolve, reject) => {
      this.queue.push({ record, resolve, reject });
      this.flush();
    });
  }

  /** Like `commit`, but it starts no commit of its own unless no other comes soon. */
  commitWithNext(record: StoredRecord): Promise<void> {
    return new Promise((resolve, reject) => {
      this.queue.push({ record, resolve, reject });
      this.lingering ??= setTimeout(() => this.flush(), LINGER_MS);
    });
  }

  /** Starts to commit whatever is queued. */
  flush(): void {
    clearTimeout(this.lingering);
    this.lingering = undefined;
    if (this.queue.length > 0) this.draining ??= this.database.detached(() => this.drain());
  }

  async idle(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    await new Promise((resolve) => setImmediate(resolve));
    while (this.queue.length > 0) {
      const batch = this.queue.splice(0, MAX_BATCH);
      try {
        await this.insert(batch.map(({ record }) => record));
        for (const waiting of batch) waiting.resolve();
      } catch (error) {
        for (const waiting of batch) waiting.reject(error);
      }
    }
    this.draining = undefined;
  }
}
