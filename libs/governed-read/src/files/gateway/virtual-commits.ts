import { Inject, Injectable } from '@nestjs/common';
import { CATALOG_OPTIONS, type CatalogOptions } from '#lib/catalog';
import type { KeyCaller } from '#lib/identity';
import { Database } from '#lib/store/internal';
import type { Servable } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import { BucketTables } from './bucket-tables.js';
import { FilePlaces } from './file-places.js';
import { type Keeping, KeptWork } from './kept-work.js';
import type { TableRoot } from './keys.js';
import { ignoreUnavailable, viewEnded } from './snapshots.js';
import { type LogCommit, servedCommitOf } from './virtual-log.js';
import { VirtualLogs } from './virtual-logs.js';

/** A request for a table's log. */
export interface Reading {
  readonly caller: KeyCaller;
  readonly root: TableRoot;
  readonly servable: Servable;
}

export interface VirtualCommit {
  /** At the commit's version. */
  readonly table: ServedTable;
  readonly object: LogCommit;
}

const KEEPING: Keeping<LogCommit | undefined> = {
  limit: { perPrincipal: 512, noun: 'commits' },
  cacheBytes: 64 * 2 ** 20,
  bytesOf: (commit) => (commit?.size ?? 0) + 1000,
  keptMs: 60_000,
  isRenewed: false,
};

/** Makes each commit of a served log when it is asked for, in the background, and keeps it for a while. */
@Injectable()
export class VirtualCommits {
  private readonly commits: KeptWork<LogCommit | undefined>;

  constructor(
    @Inject(CATALOG_OPTIONS) options: CatalogOptions,
    database: Database,
    private readonly tables: BucketTables,
    private readonly places: FilePlaces,
    logs: VirtualLogs,
  ) {
    this.commits = new KeptWork(options, database, KEEPING);
    logs.onForget((view) => this.commits.forget(view));
  }

  /** Undefined where the version, or a file that its commit names, can no longer be read. */
  async at({ caller, root, servable }: Reading, version: number): Promise<VirtualCommit | undefined> {
    const table = await this.tables.openIfReadable(caller, servable, version);
    if (!table) return undefined;
    const id = await this.tables.logIdOf(caller, root, servable, table);
    const key = `${id} ${table.fingerprint} ${table.view}`;
    const work = async (signal: AbortSignal): Promise<LogCommit | undefined> => {
      const before =
        version > 0 ? await this.tables.openIfReadable(caller, servable, version - 1) : undefined;
      const [history, earlier] = [table.history!, before?.history];
      if (earlier && history.hasFileShape(earlier.fileShape()) && earlier.view !== history.view)
        throw viewEnded(servable, 'What the reader may see of the table has changed');
      const served = await history.commit(earlier, signal).catch(ignoreUnavailable);
      if (!served) return undefined;
      this.places.noteCommit(table, before, served);
      return servedCommitOf(table, id, before, served);
    };
    const confirm = (): Promise<void> => this.tables.confirm(caller, root, table);
    const object = await this.commits.of(caller, { key, confirm, work });
    return object && { object, table };
  }
}
