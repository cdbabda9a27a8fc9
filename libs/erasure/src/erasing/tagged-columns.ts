import { Injectable } from '@nestjs/common';
import { TableStore, type RegisteredTable } from '#lib/catalog';
import { ColumnCopies, type TableColumn } from '#lib/lineage';
import { Protections } from '#lib/retention';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store';
import type { StoredErasure, UntaggedColumn } from '../requests/erasure.js';

export interface TaggedTable {
  readonly table: RegisteredTable;
  readonly columns: RegisteredTable['columns'];
}

/** A managed table that had the tag or a copy of such a column, and whose files await their purge. */
export interface DroppedHolder {
  readonly id: string;
  readonly name: string[];
  readonly ownerId: string;
}

export interface Reach {
  readonly tables: readonly TaggedTable[];
  readonly dropped: readonly DroppedHolder[];
  readonly untagged: readonly UntaggedColumn[];
}

const keyOf = ({ tableId, columnId }: TableColumn): string => `${tableId} ${columnId}`;

/** Finds the columns that an erasure searches. It checks no access, and runs inside a read or a change. */
@Injectable()
export class TaggedColumns {
  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly copies: ColumnCopies,
    private readonly protections: Protections,
  ) {}

  async find({
    scopeId,
    tag,
    tagValue,
  }: Pick<StoredErasure, 'scopeId' | 'tag' | 'tagValue'>): Promise<Reach> {
    const parameters = [scopeId, tag, tagValue];
    const tagged = await this.database.query<TableColumn & { inScope: boolean; isPropagated: boolean }>(
      `SELECT t.id AS "tableId", a.column_id AS "columnId", $1::uuid IN (t.id, s.id, s.parent_id) AS "inScope",
         a.source_table_id IS NOT NULL AS "isPropagated"
       FROM tag_assignments a JOIN securables t ON t.id = a.securable_id JOIN securables s ON s.id = t.parent_id
       WHERE t.kind = 'TABLE' AND a.column_id <> '' AND a.key = $2 AND ($3::text IS NULL OR a.value = $3)`,
      parameters,
    );
    // A tag also propagates to computed columns and along self-reported lineage. Neither may cause a deletion.
    const set = tagged.filter(({ isPropagated }) => !isPropagated);
    const propagated = tagged.filter(({ isPropagated, inScope }) => isPropagated && inScope);
    const trusted = new Set(propagated.length > 0 ? (await this.copies.of(set)).copies.map(keyOf) : []);
    const start = [
      ...set.filter(({ inScope }) => inScope),
      ...propagated.filter((one) => trusted.has(keyOf(one))),
    ];
    const { copies, derived, formerTableIds } = await this.copies.of(start);
    const cloned = await this.inClones([...start, ...copies]);
    const searched = new Set([...start, ...copies].map(keyOf));
    const others = new Set(
      [...derived, ...propagated, ...cloned].map(keyOf).filter((key) => !searched.has(key)),
    );

    const ids = new Set(
      [...start, ...copies, ...derived, ...propagated, ...cloned].map(({ tableId }) => tableId),
    );
    const all = await this.tables.byIds([...ids]);
    const among = (keys: ReadonlySet<string>): TaggedTable[] =>
      all
        .map((table) => ({
          table,
          columns: table.columns.filter(({ id }) =>
            keys.has(keyOf({ tableId: table.securable.id, columnId: id })),
          ),
        }))
        .filter(({ columns }) => columns.length > 0);
    const untagged = among(others).flatMap(({ table: { securable }, columns }) =>
      columns.map(({ path }) => ({
        tableId: securable.id,
        name: `${securable.fullName}.${formatName(path)}`,
      })),
    );
    const dropped = await this.database.query<DroppedHolder>(
      `SELECT id, name, owner_id AS "ownerId" FROM dropped_tables
       WHERE id::text = ANY($4) OR $1::uuid IN (id, schema_id, catalog_id) AND EXISTS (
         SELECT FROM json_array_elements(nullif(kept::json->>'tag_assignments', 'null')::json) a
         WHERE a->>'column_id' <> '' AND a->>'key' = $2 AND ($3::text IS NULL OR a->>'value' = $3))`,
      [...parameters, formerTableIds],
    );
    return { tables: among(searched), dropped, untagged };
  }

  /** A clone that another engine made has no column lineage, and may have rewritten the rows as its own. */
  private async inClones(columns: readonly TableColumn[]): Promise<TableColumn[]> {
    const found: TableColumn[] = [];
    for (const { tableId, columnId } of columns) {
      for (const { securable } of await this.protections.clonesOf(tableId))
        found.push({ tableId: securable.id, columnId });
    }
    return found;
  }
}
