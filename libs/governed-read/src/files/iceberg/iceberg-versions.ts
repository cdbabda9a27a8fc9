import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { withRedactedPaths } from '#lib/catalog';
import { hasCode, WeirError } from '#lib/errors';
import { BucketTables } from '../gateway/bucket-tables.js';
import type { Servable } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import { CommitHistory, type KnownCommit } from './commit-history.js';
import { icebergSchemaOf } from './iceberg-schema.js';

/** Each costs a replay of the log and a decision. */
export const MOST_SCHEMAS = 20;

/** Versions that follow each other and have one schema, and so one decision. */
export interface VersionRun {
  /** The last of them. */
  readonly table: ServedTable;
  readonly commits: readonly Pick<KnownCommit, 'version' | 'time'>[];
}

/** Finds the versions that a reader gets as snapshots. It reads no data file. */
@Injectable()
export class IcebergVersions {
  constructor(
    private readonly tables: BucketTables,
    private readonly history: CommitHistory,
  ) {}

  /**
   * Oldest first. They begin after the last version that cannot be served: past a gap, a client would answer a time
   * with the version before it.
   */
  async upTo(caller: Caller, servable: Servable, latest: ServedTable): Promise<VersionRun[]> {
    const { source, version, timestamp } = latest;
    if (servable.kind === 'view' || !source)
      return [{ table: latest, commits: [{ version, time: timestamp.getTime() }] }];
    const { access, table: registered } = servable.admitted;
    let left = await withRedactedPaths(access, registered, () => this.history.upTo(source));
    const runs: VersionRun[] = [];
    for (let last; (last = left.at(-1)) && runs.length < MOST_SCHEMAS;) {
      const table = runs.length === 0 ? latest : await this.ifServed(caller, servable, last.version);
      if (!table) break;
      const { schema } = last;
      const start = left.findLastIndex((commit) => commit.schema !== schema) + 1;
      runs.unshift({ table, commits: left.slice(start) });
      left = left.slice(0, start);
    }
    return runs;
  }

  private async ifServed(
    caller: Caller,
    servable: Servable,
    version: number,
  ): Promise<ServedTable | undefined> {
    try {
      const table = await this.tables.openIfReadable(caller, servable, version);
      if (table) icebergSchemaOf(table);
      return table;
    } catch (error) {
      const isLasting = error instanceof WeirError && error.status < 500;
      if (isLasting && !hasCode(error, 'TOO_MANY_REQUESTS', 'CANCELLED')) return undefined;
      throw error;
    }
  }
}
