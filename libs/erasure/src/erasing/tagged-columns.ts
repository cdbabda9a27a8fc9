import { Injectable } from '@nestjs/common';
import type { DroppedContents } from '#lib/catalog';
import { DroppedStore, TableStore } from '#lib/catalog/internal';
import type { TableColumn } from '#lib/lineage';
import { ColumnCopies } from '#lib/lineage/internal';
import type { KnownColumn } from '#lib/policy';
import { Protections } from '#lib/retention/internal';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import type { StoredErasure, UntaggedColumn } from '../requests/erasure.js';
import type { ErasureTarget } from './erasure-target.js';
import { ErasureTargets } from './erasure-targets.js';

export interface TaggedTable {
  readonly target: ErasureTarget;
  /** Where the subject's values are searched for. Empty in a table that only holds keys. */
  readonly columns: readonly KnownColumn[];
  /** Those with the followed tag. */
  readonly keyColumns: readonly KnownColumn[];
}

export interface Reach {
  /** Registered tables, and dropped ones that UNDROP can bring back. */
  readonly tables: readonly TaggedTable[];
  /** Dropped tables with such columns, whose purge has begun. */
  readonly purging: readonly (DroppedContents & { readonly isKeySource?: boolean })[];
  readonly untagged: readonly UntaggedColumn[];
}

interface TaggedColumn extends TableColumn {
  readonly inScope: boolean;
  /** Where the tag was propagated from. */
  readonly source: TableColumn | null;
}

const TAGGED_COLUMNS = `
  SELECT securable_id AS "tableId", column_id AS "columnId", $1::uuid IN (securable_id, schema_id, catalog_id) AS "inScope",
    CASE WHEN source_table_id IS NOT NULL
      THEN json_build_object('tableId', source_table_id, 'columnId', source_column_id) END AS source
  FROM (
    SELECT a.securable_id, a.column_id, a.key, a.value, a.source_table_id, a.source_column_id,
      s.id AS schema_id, s.parent_id AS catalog_id
    FROM tag_assignments a JOIN securables t ON t.id = a.securable_id AND t.kind = 'TABLE' JOIN securables s ON s.id = t.parent_id
    UNION ALL
    SELECT a.securable_id, a.column_id, a.key, a.value, a.source_table_id, a.source_column_id, d.schema_id, d.catalog_id
    FROM dropped_tables d, json_populate_recordset(NULL::tag_assignments, nullif(d.kept->>'tag_assignments', 'null')::json) a
  ) tags
  WHERE column_id <> '' AND key = $2 AND ($3::text IS NULL OR value = $3)`;

const keyOf = ({ tableId, columnId }: TableColumn): string => `${tableId} ${columnId}`;

/** Finds the columns that an erasure searches. It checks no access, and runs inside a read or a change. */
@Injectable()
export class TaggedColumns {
  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly dropped: DroppedStore,
    private readonly targets: ErasureTargets,
    private readonly copies: ColumnCopies,
    private readonly protections: Protections,
  ) {}

  async find(
    erasure: Pick<StoredErasure, 'scopeId' | 'tag' | 'tagValue' | 'followTag' | 'followTagValue'>,
  ): Promise<Reach> {
    const { scopeId, tag, tagValue, followTag, followTagValue } = erasure;
    const own = await this.withTag(scopeId, tag, tagValue);
    if (followTag === null) return own;
    const followed = await this.withTag(scopeId, followTag, followTagValue);
    const tables = new Map(own.tables.map((table) => [table.target.securable.id, table]));
    for (const { target, columns: keyColumns } of followed.tables)
      tables.set(target.securable.id, {
        target,
        columns: [],
        ...tables.get(target.securable.id),
        keyColumns,
      });
    const purging = new Map(own.purging.map((table) => [table.id, table]));
    for (const table of followed.purging)
      purging.set(table.id, { ...table, isKeySource: purging.has(table.id) });
    return {
      tables: [...tables.values()],
      purging: [...purging.values()],
      untagged: [...own.untagged, ...followed.untagged],
    };
  }

  private async withTag(scopeId: string, tag: string, tagValue: string | null): Promise<Reach> {
    const tagged = await this.database.query<TaggedColumn>(TAGGED_COLUMNS, [scopeId, tag, tagValue]);
    const start = await this.holdersAmong(tagged);
    const { byWeir, all } = await this.copies.of(start);
    const searched = [...start, ...byWeir];
    const others = [...all, ...tagged.filter(({ inScope }) => inScope), ...(await this.inClones(searched))];

    const ids = [...new Set([...searched, ...others].map(({ tableId }) => tableId))];
    const dropped = await this.dropped.contentsOf(ids);
    const targets = [
      ...(await this.tables.byIds(ids)).map((table) => this.targets.registered(table)),
      ...dropped.filter(({ isRestorable }) => isRestorable).map((table) => this.targets.dropped(table)),
    ];
    const among = (keys: ReadonlySet<string>): TaggedTable[] =>
      targets
        .map((target) => ({
          target,
          keyColumns: [],
          columns: target.columns.filter(({ id }) =>
            keys.has(keyOf({ tableId: target.securable.id, columnId: id })),
          ),
        }))
        .filter(({ columns }) => columns.length > 0);
    const searchedKeys = new Set(searched.map(keyOf));
    const unsearched = among(new Set(others.map(keyOf).filter((key) => !searchedKeys.has(key))));
    return {
      tables: among(searchedKeys),
      purging: dropped.filter(
        ({ id, isRestorable }) => !isRestorable && searched.some(({ tableId }) => tableId === id),
      ),
      untagged: unsearched.flatMap(({ target: { securable }, columns }) =>
        columns.map(({ path }) => ({
          tableId: securable.id,
          name: `${securable.fullName}.${formatName(path)}`,
        })),
      ),
    };
  }

  /** A tag also propagates to computed columns, where an equal value may be someone else's. Those are left out. */
  private async holdersAmong(tagged: readonly TaggedColumn[]): Promise<TableColumn[]> {
    const set = tagged.filter(({ source }) => !source);
    const propagated = tagged.filter(({ source }) => source);
    const inScope = set.filter((column) => column.inScope);
    if (propagated.length === 0) return inScope;
    // A tag outlasts the table that it came from.
    const known = new Set(tagged.map(keyOf));
    const lostSources = propagated.flatMap(({ source }) => (known.has(keyOf(source!)) ? [] : source!));
    const copiesOf = async (columns: readonly TableColumn[]): Promise<Set<string>> =>
      new Set((await this.copies.of(columns)).byAnyone.map(keyOf));
    const [fromAnywhere, fromScope] = [await copiesOf([...set, ...lostSources]), await copiesOf(inScope)];
    return [
      ...inScope,
      ...propagated.filter((one) => (one.inScope ? fromAnywhere : fromScope).has(keyOf(one))),
    ];
  }

  /** A clone that another engine made has no column lineage, and may have rewritten the rows as its own. */
  private async inClones(columns: readonly TableColumn[]): Promise<TableColumn[]> {
    const found: TableColumn[] = [];
    for (const tableId of new Set(columns.map((column) => column.tableId))) {
      for (const { securable } of await this.protections.clonesOf(tableId))
        for (const { columnId } of columns.filter((column) => column.tableId === tableId))
          found.push({ tableId: securable.id, columnId });
    }
    return found;
  }
}
