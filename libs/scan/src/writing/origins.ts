import { columnsOf, type Expr } from '#lib/expr';
import { ColumnTree } from '#lib/policy';
import type { GovernedScan } from '../deciding/decider.js';
import type { ColumnFlow, ColumnOrigin, ColumnUse, TableInput } from './provenance.js';

/** Where the column at a path in some rows comes from. */
export type Origins = (path: readonly string[]) => ColumnOrigin[];

const WEAKEST_LAST: readonly ColumnUse[] = ['COPY', 'DIRECT', 'INDIRECT'];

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
    return column
      ? [{ input, columnId: column.id, path: column.path, masked, use: masked ? 'DIRECT' : 'COPY' }]
      : [];
  };
}

/** Without a `use`, a bare column is a copy and anything else is computed. */
export function originsOf(
  expr: Expr,
  origins: Origins,
  use: ColumnUse = expr.kind === 'column' ? 'COPY' : 'DIRECT',
): ColumnOrigin[] {
  return columnsOf(expr)
    .flatMap(origins)
    .map((origin) =>
      WEAKEST_LAST.indexOf(use) > WEAKEST_LAST.indexOf(origin.use) ? { ...origin, use } : origin,
    );
}

/** Of the columns that a query selects. */
export function selectedOrigins(select: readonly { name: string; expr: Expr }[], origins: Origins): Origins {
  return ([name, ...nested]) => {
    const expr = select.find((output) => output.name.toLowerCase() === name?.toLowerCase())?.expr;
    if (expr?.kind === 'column') return origins([...expr.path, ...nested]);
    return expr ? originsOf(expr, origins) : [];
  };
}

export function flowsInto(target: readonly string[], origins: readonly ColumnOrigin[]): ColumnFlow[] {
  return origins.map((source) => ({ target, source }));
}

export function distinctFlows(flows: readonly ColumnFlow[]): ColumnFlow[] {
  const keyOf = ({ target, source: { input, columnId, use } }: ColumnFlow): string =>
    JSON.stringify([target, input.table.securable.id, input.version, columnId, use]);
  return [...new Map(flows.map((flow) => [keyOf(flow), flow])).values()];
}
