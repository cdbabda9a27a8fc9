import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Any, Not } from 'typeorm';
import type { Caller } from '#lib/audit';
import type { Snapshot } from '#lib/core';
import type { Field } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import { ColumnTree, isExcepted, type Subject, type TableShape, tagKeysUsedBy } from '#lib/policy';
import type { Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { FollowSchedule } from '../following/follow-schedule.js';
import { Lake } from '../locations/lake.js';
import { TagAssignmentEntity } from '../tags/tag.entities.js';
import { withRedactedPaths, isAboutFiles } from './redaction.js';
import type { RegisteredTable } from './registered-table.js';
import { TableStore } from './table-store.js';
import { DeltaTableEntity, TableColumnEntity } from './table.entities.js';

/** What the catalog keeps of a log. */
export type LogCopy = Pick<
  Snapshot,
  'id' | 'version' | 'columnMapping' | 'fields' | 'partitionColumns' | 'properties'
>;

export function logCopyOf({
  id,
  version,
  columnMapping,
  fields,
  partitionColumns,
  properties,
}: Snapshot): LogCopy {
  return { id, version, columnMapping, fields, partitionColumns, properties };
}

export function shapeOf({ id, version, columnMapping, fields }: LogCopy): TableShape {
  return { deltaId: id, version, columnMapping: columnMapping !== 'none', fields };
}

export function metadataDigestOf({ id, fields, partitionColumns, properties }: LogCopy): string {
  return createHash('sha256')
    .update(JSON.stringify([id, fields, partitionColumns, [...properties]]))
    .digest('hex');
}

/** Keeps the catalog's copy of each table's schema and properties in step with the log. */
@Injectable()
export class LogMirror {
  /** Each resolves once a version has the tags that it is due. No transaction is open. */
  readonly tagSources = new Set<(table: RegisteredTable, snapshot: Snapshot) => Promise<void>>();

  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly lake: Lake,
    private readonly schedule: FollowSchedule,
  ) {}

  /** Reads the log of a table that the caller may see. Resolves to its latest version. */
  refreshVisible(caller: Caller, action: string, target: Target): Promise<number> {
    return this.gatekeeper.attempt(caller, action, async () => {
      const { access, table } = await this.gatekeeper.read(caller, action, async (subject) => {
        const seen = await this.authorizer.see(subject, target);
        return { access: seen, table: await this.tables.get(seen.securable) };
      });
      return (await withRedactedPaths(access, table, () => this.latest(table))).version;
    });
  }

  /** For answers that the catalog's copy can give too. Resolves to why the log could not be read, if it could not. */
  async refreshIfReadable(caller: Caller, action: string, target: Target): Promise<string | undefined> {
    try {
      await this.refreshVisible(caller, action, target);
      return undefined;
    } catch (error) {
      if (isAboutFiles(error)) return error.message;
      throw error;
    }
  }

  /** The same for a table to which access has been checked. */
  async catchUp(table: RegisteredTable): Promise<void> {
    await this.latest(table).catch((error: unknown) => {
      if (!isAboutFiles(error)) throw error;
    });
  }

  /** The table's latest snapshot. It does storage I/O, so no transaction may be open. */
  async latest(table: RegisteredTable): Promise<Snapshot> {
    const snapshot = await this.lake.table(table.location).snapshot();
    if (metadataDigestOf(snapshot) !== table.metadataDigest) {
      await this.database.change(async () => {
        const { id } = table.securable;
        const { affected } = await this.database.repository(DeltaTableEntity).update(id, copyOf(snapshot));
        if (!affected) return;
        const present = new ColumnTree(snapshot.fields).all.map((column) => column.id);
        await this.database
          .repository(TableColumnEntity)
          .update({ tableId: id, columnId: Not(Any(present)) }, { dropped: true });
        await this.copyColumns([{ id, copy: snapshot }]);
      });
    }
    return snapshot;
  }

  /**
   * Waits for the tags that a version's lineage brings, where one could restrict a reader. Call it before
   * the version is read, and load the table's tags after it. False if none could.
   */
  async awaitTags(table: RegisteredTable, snapshot: Snapshot, readers: readonly Subject[]): Promise<boolean> {
    const couldRestrict = [table, ...table.sources]
      .flatMap(({ policies }) => policies)
      .some(
        (policy) => readers.some((reader) => !isExcepted(reader, policy)) && tagKeysUsedBy(policy).length > 0,
      );
    if (couldRestrict) for (const source of this.tagSources) await source(table, snapshot);
    return couldRestrict;
  }

  /** Makes the first copies, inside the change that registers the tables. */
  async insert(tables: readonly { id: string; copy: LogCopy; sourceIds: string[] }[]): Promise<void> {
    await this.database
      .repository(DeltaTableEntity)
      .insert(tables.map(({ id, sourceIds, copy }) => ({ id, sourceIds, ...copyOf(copy) })));
    await this.copyColumns(tables);
    await this.schedule.add(...tables.map(({ id }) => id));
  }

  /** Makes the columns that the next commit adds known, so that they can be tagged first. Resolves to their ids. */
  async expectColumns(table: RegisteredTable, read: Snapshot, fields: readonly Field[]): Promise<string[]> {
    const before = new ColumnTree(read.fields);
    const added = new ColumnTree(fields).all.filter(({ id }) => !before.byId(id));
    if (added.length === 0) return [];
    const columns = added.map(({ id, path, field }) => ({ id, path, name: field.name }));
    const rows = await this.database.change(() =>
      this.database.query<{ id: string }>(
        `INSERT INTO table_columns (table_id, column_id, path, name, dropped, first_delta_id, first_version, expected_by)
         SELECT $1, id, path, name, false, $2, $3, 1 FROM jsonb_to_recordset($4) AS c(id text, path text[], name text)
         ON CONFLICT (table_id, column_id) DO UPDATE SET dropped = false, expected_by = table_columns.expected_by + 1
         RETURNING column_id AS id`,
        [table.securable.id, read.id, read.version + 1, JSON.stringify(columns)],
      ),
    );
    return rows.map(({ id }) => id);
  }

  /** After a commit that failed: takes back expected columns and their tags, unless another writer adds them too. */
  async forgetColumns(table: RegisteredTable, expected: readonly string[]): Promise<void> {
    if (expected.length === 0) return;
    const snapshot = await this.lake.table(table.location).snapshot();
    const tree = new ColumnTree(snapshot.fields);
    await this.database.change(async () => {
      const tableId = table.securable.id;
      const columns = this.database.repository(TableColumnEntity);
      const released = { tableId, columnId: Any(expected.filter((id) => !tree.byId(id))) };
      await columns.decrement(released, 'expectedBy', 1);
      const columnId = Any(
        await this.database.distinct(TableColumnEntity, 'columnId', { ...released, expectedBy: 0 }),
      );
      await this.database.repository(TagAssignmentEntity).delete({ securableId: tableId, columnId });
      await columns.delete({ tableId, columnId });
    });
  }

  private async copyColumns(tables: readonly { id: string; copy: LogCopy }[]): Promise<void> {
    const columns = new Map(
      tables.flatMap(({ id: owner, copy }) =>
        new ColumnTree(copy.fields).all.map(({ id, path, field }) => {
          const written = field.metadata?.['comment'];
          const comment = typeof written === 'string' ? written : null;
          return [
            owner + id,
            { owner, id, path, name: field.name, comment, log: copy.id, version: copy.version },
          ];
        }),
      ),
    );
    await this.database.query(
      `INSERT INTO table_columns (table_id, column_id, path, name, log_comment, dropped, first_delta_id, first_version)
       SELECT owner, id, path, name, comment, false, log, version FROM jsonb_to_recordset($1)
         AS c(owner uuid, id text, path text[], name text, comment text, log text, version bigint)
       ON CONFLICT (table_id, column_id) DO UPDATE
       SET path = excluded.path, name = excluded.name, log_comment = excluded.log_comment, dropped = false, expected_by = NULL,
           first_delta_id = excluded.first_delta_id,
           first_version = CASE WHEN table_columns.first_delta_id = excluded.first_delta_id
                                THEN table_columns.first_version ELSE excluded.first_version END`,
      [JSON.stringify([...columns.values()])],
    );
  }
}

function copyOf(snapshot: LogCopy): object {
  const copy: Omit<DeltaTableEntity, 'id' | 'sourceIds'> = {
    ...shapeOf(snapshot),
    version: String(snapshot.version),
    partitionColumns: [...snapshot.partitionColumns],
    properties: [...snapshot.properties],
    metadataDigest: metadataDigestOf(snapshot),
  };
  return copy;
}
