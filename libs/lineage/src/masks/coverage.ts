import type { RegisteredTable } from '#lib/catalog';
import {
  callsTheSame,
  ColumnTree,
  describeMask,
  generatedFrom,
  isAlternative,
  maskedColumns,
  policyApplies,
  type ColumnMask,
  type Policy,
  type RowFilter,
} from '#lib/policy';
import { columnsOverlap } from '../datasets/dataset.js';

export interface MaskedColumn {
  readonly mask: ColumnMask;
  readonly column: string;
}

/** A shallow clone is under its sources' policies too, and a generated column under the masks of what it reads. */
export function masksOf(table: RegisteredTable): MaskedColumn[] {
  const tree = new ColumnTree(table.shape.fields);
  const withGenerated = ({ id }: { id: string }): string[] => {
    const source = tree.byId(id);
    return [id, ...(source ? generatedFrom(source, tree) : []).map((column) => column.id)];
  };
  return [table, ...table.sources].flatMap((governed) =>
    governed.policies.flatMap((mask) =>
      mask.kind === 'COLUMN MASK'
        ? maskedColumns(mask, governed)
            .flatMap(withGenerated)
            .map((column) => ({ mask, column }))
        : [],
    ),
  );
}

export function filtersOf(table: RegisteredTable): RowFilter[] {
  return table.policies.flatMap((policy) =>
    policy.kind === 'ROW FILTER' && policyApplies(policy, table) ? policy : [],
  );
}

const exceptsNoMore = ({ toIds, exceptIds }: Policy, than: Policy): boolean =>
  exceptIds.every((id) => than.exceptIds.includes(id)) &&
  (!toIds || (than.toIds?.every((id) => toIds.includes(id)) ?? false));

/** Whether a mask on the column, or on any where none is given, keeps from everyone what `wanted` does. */
export function isMaskedLike(wanted: ColumnMask, masks: readonly MaskedColumn[], columnId?: string): boolean {
  return masks.some(
    ({ mask, column }) =>
      (columnId === undefined || columnsOverlap(column, columnId)) &&
      exceptsNoMore(mask, wanted) &&
      (['HIDE', 'NULL', 'HASH', 'REDACT'].includes(describeMask(mask.mask)) ||
        (describeMask(mask.mask) === describeMask(wanted.mask) && callsTheSame(mask, wanted))),
  );
}

/** Whether the copy's filters are known to show nobody a row that the source's hide. */
export function isFilteredLike(source: RegisteredTable, copy: RegisteredTable): boolean {
  const wanted = filtersOf(source);
  const textOf = ({ expression }: RowFilter): string => expression.text.trim().replaceAll(/\s+/g, ' ');
  // Each list is joined by OR, and the lists by AND.
  const termsOf = (filters: readonly RowFilter[]): RowFilter[][] =>
    [
      filters.filter(isAlternative),
      ...filters.filter((filter) => !isAlternative(filter)).map((filter) => [filter]),
    ].filter(({ length }) => length > 0);
  const held = [copy, ...copy.sources].flatMap((governed) => termsOf(filtersOf(governed)));
  return termsOf(wanted).every((term) =>
    held.some((own) =>
      own.every((filter) =>
        term.some(
          (other) =>
            textOf(filter) === textOf(other) && callsTheSame(filter, other) && exceptsNoMore(filter, other),
        ),
      ),
    ),
  );
}
