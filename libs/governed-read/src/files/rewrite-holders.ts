import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { Injectable } from '@nestjs/common';
import { Not, type Repository } from 'typeorm';
import { DropGuards } from '#lib/catalog/internal';
import { Database } from '#lib/store/internal';
import { RewriteHolderEntity } from './rewrite.entities.js';

/** A table's counts and built files from one epoch. A purge begins the next. */
export interface Holding {
  readonly tableId: string;
  readonly epoch: number;
}

/** What all replicas must agree on to give a table's files the same names and sizes. */
export interface ServingState {
  readonly epoch: number;
  /** A file has outgrown its declared size, so sizes are measured on the visible rows. */
  readonly measured: boolean;
}

/** Where a replica keeps counts and built files. */
export interface Holder {
  readonly host: string;
  readonly folder: string;
}

const EPOCH = 'coalesce((SELECT epoch FROM rewrite_epochs e WHERE e.table_id = h.table_id), 0)';
const IS_OUTDATED = `(epoch <> ${EPOCH} OR NOT EXISTS (SELECT FROM securables WHERE id = h.table_id))`;

/** The record of which replicas have counts and built files of which tables on their disks. */
@Injectable()
export class RewriteHolders {
  private readonly host = hostname();

  constructor(
    private readonly database: Database,
    guards: DropGuards,
  ) {
    guards.register({ keeps: { rewrite_epochs: 'table_id' } });
  }

  stateOf(tableId: string): Promise<ServingState> {
    return this.database.cached(`serving state:${tableId}`, async () => {
      const sql = 'SELECT epoch, measured FROM rewrite_epochs WHERE table_id = $1';
      return (await this.database.query<ServingState>(sql, [tableId]))[0] ?? { epoch: 0, measured: false };
    });
  }

  beginEpoch(tableId: string): Promise<void> {
    return this.changeState(tableId, 1, false);
  }

  async measureFromNowOn(tableId: string): Promise<void> {
    if (!(await this.stateOf(tableId)).measured) await this.changeState(tableId, 0, true);
  }

  /** False where the epoch is over or the table dropped. The row comes first, so a purge either sees it or is seen. */
  async enrol({ tableId, epoch }: Holding, folder: string): Promise<boolean> {
    await this.record(folder, [{ tableId, epoch }]);
    const current = await this.database.query(
      `SELECT FROM (SELECT id AS table_id FROM securables WHERE id = $1) h WHERE ${EPOCH} = $2`,
      [tableId, epoch],
    );
    return current.length > 0;
  }

  async record(folder: string, holdings: readonly Holding[]): Promise<void> {
    await this.database.query(
      `INSERT INTO rewrite_holders (table_id, epoch, host, folder)
       SELECT *, $3::text, $4::text FROM unnest($1::uuid[], $2::integer[]) ON CONFLICT DO NOTHING`,
      [...columnsOf(holdings), this.host, folder],
    );
  }

  /** One holding, or all in the folder. */
  async release(folder: string, holding?: Holding): Promise<void> {
    const only = holding && { tableId: holding.tableId, epoch: holding.epoch };
    await this.holders.delete({ host: this.host, folder, ...only });
  }

  /** Says that the folder's server is there now, and whether it stays. */
  async report(folder: string, running: boolean): Promise<void> {
    await this.holders.update({ host: this.host, folder }, { running, seenAt: () => 'now()' });
  }

  /** The folders that are gone from this machine. An embedded store has one server, whose host's name may change. */
  async releaseVanished(): Promise<void> {
    if (this.database.isEmbedded) await this.holders.delete({ host: Not(this.host) });
    for (const folder of await this.database.distinct(RewriteHolderEntity, 'folder', { host: this.host }))
      if (!existsSync(folder)) await this.release(folder);
  }

  /** What is of purged or dropped tables, among the folder's records and these holdings, whose records may be lost. */
  outdatedIn(folder: string, known: readonly Holding[]): Promise<Holding[]> {
    return this.database.query<Holding>(
      `SELECT table_id AS "tableId", epoch FROM (
         SELECT table_id, epoch FROM rewrite_holders WHERE host = $3 AND folder = $4
         UNION SELECT * FROM unnest($1::uuid[], $2::integer[])) h
       WHERE ${IS_OUTDATED}`,
      [...columnsOf(known), this.host, folder],
    );
  }

  /** A host that has been silent for 30 days counts as gone, like its cache of remote files. */
  outdatedHoldersOf(tableId: string): Promise<(Holder & { readonly running: boolean })[]> {
    return this.database.query(
      `SELECT host, folder, bool_or(running) AS running FROM rewrite_holders h
       WHERE table_id = $1 AND seen_at > now() - interval '30 days' AND ${IS_OUTDATED} GROUP BY host, folder`,
      [tableId],
    );
  }

  private get holders(): Repository<RewriteHolderEntity> {
    return this.database.repository(RewriteHolderEntity);
  }

  private async changeState(tableId: string, epochs: number, measured: boolean): Promise<void> {
    await this.database.change(() =>
      this.database.query(
        `INSERT INTO rewrite_epochs AS e (table_id, epoch, measured)
         SELECT id, $2::integer, $3::boolean FROM securables WHERE id = $1
         ON CONFLICT (table_id) DO UPDATE SET epoch = e.epoch + excluded.epoch, measured = e.measured OR excluded.measured`,
        [tableId, epochs, measured],
      ),
    );
  }
}

function columnsOf(holdings: readonly Holding[]): [string[], number[]] {
  return [holdings.map(({ tableId }) => tableId), holdings.map(({ epoch }) => epoch)];
}
