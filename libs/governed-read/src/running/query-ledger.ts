import { hostname } from 'node:os';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import { RunningQueryEntity } from './running-query.entity.js';

const SWEEP_EVERY_MS = 30_000;
/** A replica that has been silent for this long has crashed. If it has not, its next report brings the row back. */
const IS_ABANDONED = "seen_at < now() - interval '10 seconds'";

export type RunningQuery = Readonly<RunningQueryEntity>;

/** The running queries of all replicas. It checks no access. */
@Injectable()
export class QueryLedger {
  private readonly host = hostname();

  constructor(private readonly database: Database) {
    const sweeping = new Periodic('Forgetting abandoned queries', SWEEP_EVERY_MS, () => this.sweep());
    database.beforeClose(() => sweeping.stop());
  }

  /** Says that the query still runs, and gives the name of whoever has cancelled it. */
  async report(id: string, caller: Caller, startedAt: Date): Promise<string | undefined> {
    const [row] = await this.database.query<Pick<RunningQuery, 'cancelledBy'>>(
      `INSERT INTO running_queries (id, principal_id, principal_name, door, host, statement, started_at, seen_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, now())
       ON CONFLICT (id) DO UPDATE SET seen_at = now() RETURNING cancelled_by AS "cancelledBy"`,
      [
        id,
        caller.principalId,
        caller.principalName,
        caller.door,
        this.host,
        // PostgreSQL stores no NUL, and a query that cannot be listed could not be cancelled.
        caller.statement?.replaceAll('\0', '\uFFFD') ?? null,
        startedAt,
      ],
    );
    return row?.cancelledBy ?? undefined;
  }

  async remove(id: string): Promise<void> {
    await this.database.repository(RunningQueryEntity).delete({ id });
  }

  /** Oldest first: one principal's, or all. */
  async list(principalId: string | undefined): Promise<RunningQuery[]> {
    await this.sweep();
    const where = principalId === undefined ? {} : { principalId };
    return this.database.repository(RunningQueryEntity).find({ where, order: { startedAt: 'ASC' } });
  }

  async cancel(id: string, cancelledBy: string): Promise<void> {
    await this.database.repository(RunningQueryEntity).update({ id }, { cancelledBy });
  }

  private async sweep(): Promise<void> {
    await this.database.query(`DELETE FROM running_queries WHERE ${IS_ABANDONED}`);
  }
}
