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

@Injectable()
export class ColumnFinder {
  constructor(private readonly tables: TableStore) {}

  /** The id of the column of that name, followed, if `dropped` is set, by those of dropped namesakes. */
  async idsOf(access: StoredAccess, name: Name, { dropped = false } = {}): Promise<[string, ...string[]]> {
    const table = await this.tables.get(access.securable);
    const tree = new ColumnTree(fieldsKnownTo(access, table, decideFromCatalog(access.subject, table)));
    const namesakes =
      dropped && access.manages
        ? table.columns.filter((known) => known.dropped && pathKey(known.path) === pathKey(name))
        : [];
    const [first, ...rest] = [tree.byPath(name) ?? [], namesakes].flat().map(({ id }) => id);
    if (first !== undefined) return [first, ...rest];
    const written = formatName(name);
    throw new WeirError('UNKNOWN_COLUMN', `${table.securable.fullName} has no column ${written}`, {
      suggestion: didYouMean(
        written,
        tree.all.map(({ path }) => formatName(path)),
      ),
    });
  }
}
