import type pg from 'pg';
import type { QueryResult } from 'typeorm';
import { PostgresQueryRunner } from 'typeorm/driver/postgres/PostgresQueryRunner.js';
import { hasCode } from '#lib/errors';
import type { DiskAlarm } from './disk-alarm.js';
import { explainFailure, unavailable } from './failures.js';

type Isolation = 'READ COMMITTED' | 'REPEATABLE READ READ ONLY';

/** One borrowed connection, taken from the pool on first use. Repositories send their statements through it too. */
export class Connection extends PostgresQueryRunner {
  /** A database that is silent for this long counts as lost. */
  timeoutMs: number | undefined;
  diskAlarm: DiskAlarm | undefined;
  /** Awaited before each statement of `query` and `rows`. */
  beforeStatement: (() => Promise<void>) | undefined;
  private lastStatement: Promise<unknown> = Promise.resolve();

  override async query<Result>(sql: string, parameters?: unknown[], structured = false): Promise<Result> {
    await this.beforeStatement?.();
    return this.send(sql, () => super.query(sql, parameters, structured));
  }

  async rows<Row>(sql: string, parameters?: readonly unknown[]): Promise<Row[]> {
    const result = await this.query<QueryResult<Row>>(sql, parameters as unknown[], true);
    return result.records;
  }

  /** The rows of all statements in a text that may manage its own transaction. */
  async script<Row>(sql: string, parameters?: unknown[]): Promise<Row[]> {
    this.isTransactionActive = true;
    const results = await this.send(sql, (client) => client.query(sql, parameters));
    // After a failure it stays set, so that `close` rolls back what the text began.
    this.isTransactionActive = false;
    return [results].flat().flatMap(({ rows }) => rows as Row[]);
  }

  /** `firstQuery` travels with the BEGIN, which saves a round trip. */
  async begin<Row>(isolation: Isolation, firstQuery = 'SELECT 1'): Promise<Row[]> {
    const sql = `BEGIN ISOLATION LEVEL ${isolation}; ${firstQuery}`;
    this.isTransactionActive = true;
    this.transactionDepth = 1;
    const results: unknown = await this.send(sql, (client) => client.query(sql));
    return (results as [unknown, { rows: Row[] }])[1].rows;
  }

  async commit(): Promise<void> {
    const { command } = await this.send('COMMIT', (client) => client.query('COMMIT'));
    this.isTransactionActive = false;
    // PostgreSQL answers the COMMIT of a failed transaction with a rollback and no error.
    if (command !== 'COMMIT')
      throw new Error('The transaction was rolled back, since a statement in it failed');
  }

  /** Rolls back what is not committed, and returns the connection to the pool. */
  async close(): Promise<void> {
    if (this.isTransactionActive && this.databaseConnection) {
      await this.send('ROLLBACK', async (client) => {
        await client.query('ROLLBACK');
        // Before any statement that is still queued can run outside the transaction.
        await this.release();
      }).catch(() => this.discard());
    }
    await this.release();
  }

  /** Statements go one at a time, whatever callers do with `Promise.all`. */
  private send<T>(sql: string, run: (client: pg.Client) => Promise<T>): Promise<T> {
    const result = this.lastStatement
      .then(() => this.sendNow(sql, run))
      .catch((error: Error) => {
        throw this.diskAlarm?.explain(error) ?? error;
      });
    this.lastStatement = result.catch(() => undefined);
    return result;
  }

  private async sendNow<T>(sql: string, run: (client: pg.Client) => Promise<T>): Promise<T> {
    if (this.isReleased) throw unavailable('The connection has ended');
    const client = (await this.connect().catch((error: unknown) => {
      throw unavailable(error);
    })) as pg.Client;
    const timer = this.timeoutMs === undefined ? undefined : setTimeout(() => this.discard(), this.timeoutMs);
    try {
      return await run(client);
    } catch (thrown) {
      const error = explainFailure(thrown, sql);
      if (hasCode(error, 'DATABASE_UNAVAILABLE')) this.discard();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** The pool does not lend an ended client again. */
  private discard(): void {
    if (this.isReleased) return;
    void (this.databaseConnection as pg.Client).end();
    void this.release();
  }
}
