import { Injectable } from '@nestjs/common';
import { Any, In, IsNull, Not, type FindOptionsWhere, type Repository } from 'typeorm';
import type { CommitAttempt, JournalEntry, OwnCommit, WriteJournal } from '#lib/core';
import { WeirError } from '#lib/errors';
import { olderThan } from '#lib/store';
import { Database } from '#lib/store/internal';
import { TableWriteEntity } from './table-write.entity.js';

export interface RecordedCommit
  extends OwnCommit, Readonly<Pick<TableWriteEntity, 'location' | 'state' | 'requestId'>> {
  /** The table's id in its log, as JSON. */
  readonly deltaId: string;
  readonly operation: string;
}

/** A stalled writer can overwrite a commit late, and a write that is silent for this long is dead. */
const WATCHED = '1 day';
const UNWATCHED = ['REPLACED', 'SWEPT'] as const;

/** The journal of Weir's writes to tables. It checks no access. */
@Injectable()
export class TableWrites implements WriteJournal {
  constructor(private readonly database: Database) {}

  writing(entry: JournalEntry): Promise<void> {
    return this.proceed(entry);
  }

  committing(entry: JournalEntry, attempt: CommitAttempt): Promise<void> {
    return this.proceed(entry, attempt);
  }

  committed({ id }: JournalEntry): Promise<void> {
    return this.mark(id, 'COMMITTED');
  }

  discarded({ id }: JournalEntry): Promise<void> {
    return this.forget([id]);
  }

  /**
   * Of these writes, those that cannot commit after `version`: any that was still under way now fails. So a
   * file of theirs that the log does not name by that version is never read.
   */
  async abandon(
    location: string,
    ids: readonly string[],
    version: number,
    dryRun = false,
  ): Promise<Set<string>> {
    if (ids.length === 0) return new Set();
    const which = 'location = $1 AND id = ANY($2::uuid[]) AND (version IS NULL OR version <= $3::float8)';
    const rows = await this.database.query<Pick<TableWriteEntity, 'id'>>(
      dryRun
        ? `SELECT id FROM table_writes WHERE ${which}`
        : `UPDATE table_writes SET state = CASE state WHEN 'WRITING' THEN 'ABANDONED' ELSE state END
           WHERE ${which} RETURNING id`,
      [location, ids, version],
    );
    return new Set(rows.map(({ id }) => id));
  }

  /** Commits, and attempts whose outcome was never recorded. */
  commitsAt(location: string): Promise<RecordedCommit[]> {
    return this.commits({ location, version: Not(IsNull()), state: Not(In(UNWATCHED)) });
  }

  replaced(): Promise<RecordedCommit[]> {
    return this.commits({ state: 'REPLACED' });
  }

  /** With `dueOnly`, those with a commit that is new, and those with a write whose watch has ended. */
  async locations({ dueOnly = false } = {}): Promise<string[]> {
    const rows = await this.database.query<Pick<TableWriteEntity, 'location'>>(
      `SELECT DISTINCT location FROM table_writes WHERE state <> ALL($2) AND (NOT $1
         OR state = 'COMMITTED' AND changed_at > now() - interval '1 hour' OR changed_at < now() - interval '${WATCHED}')`,
      [dueOnly, UNWATCHED],
    );
    return rows.map(({ location }) => location);
  }

  /** Those whose watch has ended. */
  async endedAt(location: string): Promise<{ committed: string[]; failed: string[] }> {
    const rows = await this.writes.findBy({
      location,
      state: Not(In(UNWATCHED)),
      changedAt: olderThan(WATCHED),
    });
    const idsWhere = (isCommitted: boolean): string[] =>
      rows.filter(({ state }) => (state === 'COMMITTED') === isCommitted).map(({ id }) => id);
    return { committed: idsWhere(true), failed: idsWhere(false) };
  }

  async mark(id: string, state: 'COMMITTED' | 'REPLACED', mark?: string): Promise<void> {
    await this.writes.update({ id }, { state, mark: mark ?? null });
  }

  /** Their files are gone. The rows stay, so that a writer that wakes up still cannot commit. */
  async swept(ids: readonly string[]): Promise<void> {
    await this.writes.update({ id: Any(ids), state: 'ABANDONED' }, { state: 'SWEPT' });
  }

  async forget(ids: readonly string[]): Promise<void> {
    if (ids.length > 0) await this.writes.delete({ id: Any(ids) });
  }

  /** A replaced commit stays a finding for 30 days. Any other write that is a week old could not be checked. */
  async forgetOld(): Promise<void> {
    await this.database.query(
      `DELETE FROM table_writes
       WHERE changed_at < now() - CASE state WHEN 'REPLACED' THEN interval '30 days' ELSE interval '7 days' END`,
    );
  }

  /** A write that has tried to commit has a version, a table's id and an operation. */
  private async commits(where: FindOptionsWhere<TableWriteEntity>): Promise<RecordedCommit[]> {
    const rows = await this.writes.find({ where, order: { version: 'ASC' } });
    return rows.map((row) => ({
      ...row,
      version: Number(row.version),
      deltaId: row.deltaId!,
      operation: row.operation!,
    }));
  }

  private async proceed({ id, location }: JournalEntry, attempt?: CommitAttempt): Promise<void> {
    const rows = await this.database.query(
      `INSERT INTO table_writes AS w (id, location, state, version, delta_id, operation, request_id)
       VALUES ($1, $2, 'WRITING', $3, $4, $5, $6)
       ON CONFLICT (id) DO UPDATE SET version = $3, delta_id = $4, operation = $5, request_id = $6, changed_at = now()
       WHERE w.state = 'WRITING' RETURNING id`,
      [
        id,
        location,
        attempt?.version,
        JSON.stringify(attempt?.tableId),
        attempt?.operation,
        attempt?.requestId,
      ],
    );
    if (rows.length > 0) return;
    throw new WeirError(
      'COMMIT_CONFLICT',
      'An erasure or a clean-up removed files that this write had made',
      {
        suggestion: 'Nothing was written. Try again.',
      },
    );
  }

  private get writes(): Repository<TableWriteEntity> {
    return this.database.repository(TableWriteEntity);
  }
}
