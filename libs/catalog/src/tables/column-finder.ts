import { Injectable } from '@nestjs/common';
import { didYouMean, WeirError } from '#lib/errors';
import type { Field } from '#lib/expr';
import { ColumnTree, pathKey, type Access, type Decision } from '#lib/policy';
import { formatName, type Name } from '#lib/sql';
import type { StoredAccess } from '../access/authorizer.js';
import { decideFromCatalog, type RegisteredTable } from './registered-table.js';
import { TableStore } from './table-store.js';

/** A steward knows every column. For anyone else a hidden column does not exist. */
export function fieldsKnownTo(
  access: Access,
  table: RegisteredTable,
  decision: Decision | undefined,
): readonly Field[] {
  return access.manages ? table.shape.fields : (decision?.view.map(({ field }) => field) ?? []);
}

/** Gives the id of the column of that name, followed, if `dropped` is set, by those of dropped namesakes and of its earlier selves. */
export type ColumnIds = (name: Name, options?: { dropped?: boolean }) => [string, ...string[]];

/** Does once what is the same for all columns of a table. */
export function columnIdsIn(access: Access, table: RegisteredTable, knowsAll = access.manages): ColumnIds {
  const tree = new ColumnTree(
    knowsAll ? table.shape.fields : fieldsKnownTo(access, table, decideFromCatalog(access.subject, table)),
  );
  const gone = knowsAll ? table.columns.filter(({ dropped }) => dropped) : [];
  return (name, { dropped = false } = {}) => {
    const live = tree.byPath(name);
    const earlier = dropped
      ? gone.filter(
          ({ path, successorId }) => pathKey(path) === pathKey(name) || (live && successorId === live.id),
        )
      : [];
    const [first, ...rest] = [live ?? [], earlier].flat().map(({ id }) => id);
    if (first !== undefined) return [first, ...rest];
    const written = formatName(name);
    throw new WeirError('UNKNOWN_COLUMN', `${table.securable.fullName} has no column ${written}`, {
      suggestion: didYouMean(
        written,
        tree.all.map(({ path }) => formatName(path)),
      ),
    });
  };
}

@Injectable()
export class ColumnFinder {
  constructor(private readonly tables: TableStore) {}

  async idsOf(access: StoredAccess, ...column: Parameters<ColumnIds>): Promise<[string, ...string[]]> {
    return columnIdsIn(access, await this.tables.get(access.securable))(...column);
  }

  /** For an auditor, who knows of every column as a steward does. */
  async everyIdOf(access: StoredAccess, column: Name): Promise<[string, ...string[]]> {
    return columnIdsIn(access, await this.tables.get(access.securable), true)(column, { dropped: true });
  }
}
