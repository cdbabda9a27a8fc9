import { shapeOf } from '#lib/catalog/internal';
import { bind, type Bindings, digest, type Expr } from '#lib/expr';
import type { GovernedScan } from '#lib/governed-read';
import { checkMask, type ColumnMask, ColumnTree, expressionOf, maskedColumns } from '#lib/policy';
import { columnsUsedBy } from '#lib/query';
import { USAGES, usedAs, type Usage } from '#lib/sql';
import type { ColumnFlow, ColumnOrigin, TableInput } from './provenance.js';

/** Where the column at a path in some rows comes from. */
export type Origins = (path: readonly string[]) => ColumnOrigin[];

const NOBODY: Bindings = { user: '', attributes: new Map(), groups: new Set(), now: new Date(0) };

type Read = Pick<GovernedScan, 'table' | 'snapshot'> & Partial<GovernedScan>;

export function inputOf({ table, snapshot, access }: Read): TableInput {
  return { table, version: snapshot.version, fields: snapshot.fields, hidden: access?.visible === false };
}

/** Of a table's own columns. Those that a change feed adds come from no column. */
export function storedOrigins(read: Read): Origins {
  const { snapshot, decision } = read;
  const tree = new ColumnTree(snapshot.fields);
  const input = inputOf(read);
  return (path) => {
    const column = tree.byPath(path);
    const masked = decision?.alters(path) ?? false;
    if (!column) return [];
    const reveals = masked && isFullyMasked(read, tree, column.id) ? false : undefined;
    return [
      { input, columnId: column.id, path: column.path, masked, reveals, use: masked ? 'DIRECT' : 'COPY' },
    ];
  };
}

/**
 * Whether the writer got what every reader without an exception gets. Such values need no mask in the copy,
 * and a hash that was hashed again would no longer join.
 */
function isFullyMasked({ table, snapshot, decision }: Read, tree: ColumnTree, columnId: string): boolean {
  const isSameForAll = (mask: ColumnMask): boolean =>
    !expressionOf(mask) ||
    (table.policies.some(({ id }) => id === mask.id) &&
      checkMask(mask, { table, shape: shapeOf(snapshot), tree }).every(
        ({ effect }) =>
          effect.kind !== 'expression' || digest(bind(effect.expr, NOBODY)) === digest(effect.expr),
      ));
  const verdicts = (decision?.parts ?? []).flatMap(({ policy, excepted }) =>
    policy.kind === 'COLUMN MASK' && maskedColumns(policy, table).some(({ id }) => id === columnId)
      ? !excepted && isSameForAll(policy)
      : [],
  );
  return verdicts.length > 0 && verdicts.every(Boolean);
}

export function originsOf(expr: Expr, origins: Origins, usage: Usage = USAGES.copied): ColumnOrigin[] {
  return columnsUsedBy(expr).flatMap((read) =>
    origins(read.path).map((origin) => usedAs(origin, usedAs(read, usage))),
  );
}

export function flowsInto(target: readonly string[], origins: readonly ColumnOrigin[]): ColumnFlow[] {
  return origins.map((source) => ({ target, source }));
}

export function distinctFlows(flows: readonly ColumnFlow[]): ColumnFlow[] {
  const keyOf = ({ target, source: { input, columnId, use, reveals } }: ColumnFlow): string =>
    JSON.stringify([target, input.table.securable.id, input.version, columnId, use, reveals]);
  return [...new Map(flows.map((flow) => [keyOf(flow), flow])).values()];
}
