import { Injectable } from '@nestjs/common';
import { Any, IsNull, type FindOptionsWhere } from 'typeorm';
import { ColumnTree, type Subject } from '#lib/policy';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { targetOf } from '../namespace/target.js';
import { fieldsKnownTo } from '../tables/column-finder.js';
import { decideFromCatalog } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { sameColumns, TableKeyEntity } from './table-key.entity.js';

interface KeyEnd {
  readonly name: string;
  readonly table: Name;
  readonly columns: readonly string[];
}

interface Referenced extends KeyEnd {
  /** Of each column in the primary key, from 1. */
  readonly positions: readonly number[];
}

export interface KeyInfo extends KeyEnd {
  /** Those of its columns that are marked TIMESERIES. */
  readonly timeseries: readonly string[];
  readonly rely: boolean;
  /** For a foreign key: the primary key, with its columns in the order of this key's. */
  readonly references: Referenced | null;
}

/** A table as one principal knows it. */
export interface KnownTable {
  readonly id: string;
  readonly name: Name;
  readonly tree: ColumnTree;
  readonly primaryKey: TableKeyEntity | undefined;
}

export interface KnownKey {
  readonly row: TableKeyEntity;
  readonly info: KeyInfo;
}

/** Undefined unless the table has them all. */
function namesIn({ tree }: KnownTable, ids: readonly string[]): string[] | undefined {
  const names = ids.flatMap((id) => tree.byId(id)?.field.name ?? []);
  return names.length === ids.length ? names : undefined;
}

function referenceOf(
  { parentColumnIds }: TableKeyEntity,
  parent: KnownTable | undefined,
): Referenced | undefined {
  if (!parent?.primaryKey || !sameColumns(parent.primaryKey.columnIds, parentColumnIds)) return undefined;
  const columns = namesIn(parent, parentColumnIds);
  const { name, columnIds } = parent.primaryKey;
  const positions = parentColumnIds.map((id) => columnIds.indexOf(id) + 1);
  return columns && { name, table: parent.name, columns, positions };
}

/** A key exists for whoever knows all its tables and columns. Even its name could give one away. */
@Injectable()
export class KeyReader {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
  ) {}

  /** Primary keys first, and then by name. */
  async find(subject: Subject, where: FindOptionsWhere<TableKeyEntity>): Promise<KnownKey[]> {
    const rows = await this.database.repository(TableKeyEntity).find({ where, order: { name: 'ASC' } });
    const known = await this.known(
      subject,
      rows.flatMap(({ tableId, parentId }) => [tableId, parentId ?? tableId]),
    );
    const keys = rows.flatMap((row): KnownKey[] => {
      const table = known.get(row.tableId);
      const columns = table && namesIn(table, row.columnIds);
      const references = row.parentId === null ? null : referenceOf(row, known.get(row.parentId));
      if (!table || !columns || references === undefined) return [];
      const timeseries = namesIn(table, row.timeseriesIds) ?? [];
      return [
        { row, info: { name: row.name, table: table.name, columns, timeseries, rely: row.rely, references } },
      ];
    });
    return keys.sort((a, b) => Number(a.row.parentId !== null) - Number(b.row.parentId !== null));
  }

  /** By id, those that the subject may see. */
  async known(subject: Subject, ids: readonly string[]): Promise<Map<string, KnownTable>> {
    if (ids.length === 0) return new Map();
    const all = await this.authorizer.accessToEach(subject, await this.securables.byIds([...new Set(ids)]));
    const accesses = new Map(all.filter(({ visible }) => visible).map((each) => [each.securable.id, each]));
    const rows = await this.database
      .repository(TableKeyEntity)
      .findBy({ tableId: Any([...accesses.keys()]), parentId: IsNull() });
    const primaryKeys = new Map(rows.map((row) => [row.tableId, row]));
    const tables = await this.tables.getEach([...accesses.values()].map(({ securable }) => securable));
    return new Map(
      tables.map((table): [string, KnownTable] => {
        const { id } = table.securable;
        const tree = new ColumnTree(
          fieldsKnownTo(accesses.get(id)!, table, decideFromCatalog(subject, table)),
        );
        const key = primaryKeys.get(id);
        const primaryKey = key?.columnIds.every((column) => tree.byId(column)) ? key : undefined;
        return [id, { id, name: targetOf(table.securable).name, tree, primaryKey }];
      }),
    );
  }
}
