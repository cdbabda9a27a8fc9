import { column, columnsOf, digest, FALSE, formatName, isFalse, isTrue, type Expr } from '#lib/expr';
import { ColumnTree, type Column } from '#lib/policy';
import {
  ColumnFlow,
  equatedIn,
  fieldsOfQuery,
  SymbolicResult,
  type CheckedQuery,
  type ScannedColumn,
} from '#lib/query';
import { describeRows, sourceKeysAt, type Reading, type TableReading } from './reading.js';
import { HIDDEN, type Treatment } from './treatments.js';
import { computedTreatment, onlyGiven, servedColumnsOf } from './view-reading.js';

/** What is left of the tables' readings after a view that joins, groups or otherwise does more than a scan. */
export function readingOfQuery(
  tables: readonly TableReading[],
  tableNames: readonly string[],
  query: CheckedQuery,
  names: readonly string[],
): Reading {
  const flow = new ColumnFlow(query.relation);
  const result = new SymbolicResult(
    query.relation,
    tables.map(({ predicate, decision }) => ({ predicate, columns: servedColumnsOf(decision) })),
  );
  const originsOf = (expr: Expr): ScannedColumn[] =>
    columnsOf(expr).flatMap(([id, ...nested]) => flow.originsOf(id!, nested));
  const keysOf = (origins: readonly ScannedColumn[]): string[] =>
    origins.flatMap(({ table, path }) => sourceKeysAt(table, tables[table]!, path));
  const treatmentAt = ({ table, path }: ScannedColumn): Treatment =>
    tables[table]!.columns.get(formatName(path)) ?? HIDDEN;
  const nameOf = ({ table, path }: ScannedColumn): string =>
    formatName(tables.length > 1 ? [tableNames[table]!, ...path] : path);

  const columns = new Map<string, Treatment>(names.map((name) => [formatName([name]), HIDDEN]));
  const describe = (id: string, { path, field, children }: Column): void => {
    const output = column([id, ...path.slice(1)], field.type);
    const [origins, value] = [originsOf(output), result.valueOf(output)];
    const inputs = origins.map((origin) => ({ name: nameOf(origin), treatment: treatmentAt(origin) }));
    const first = inputs[0]?.treatment;
    const isCopy =
      first && origins.every((origin) => origin.use === 'COPY' && treatmentAt(origin).label === first.label);
    const treatment = isCopy ? { ...first, identity: digest(value) } : computedTreatment(value, inputs);
    columns.set(formatName(path), { ...treatment, sources: keysOf(origins) });
    if (isCopy) for (const child of children) describe(id, child);
  };
  for (const [place, root] of new ColumnTree(fieldsOfQuery(query)).roots.entries())
    describe(query.columns[place]!.id, root);

  const given = new Set(query.columns.flatMap(({ id }) => keysOf(flow.originsOf(id))));
  spread(
    given,
    equatedIn(query.relation).map((equated) => keysOf(equated.flatMap(originsOf))),
  );
  const predicate = result.rows;
  return {
    form: 'query',
    predicate,
    rows: describeRows(predicate, tables, !isTrue(predicate)),
    columns,
    tables: tables.map((table, place) => ({
      ...table,
      predicate: isFalse(predicate) ? FALSE : table.predicate,
      pickedBy: digest(predicate),
      columns: onlyGiven(place, table, given),
    })),
  };
}

/** A join's key is given where the key that it equals is. */
function spread(given: Set<string>, equated: readonly (readonly string[])[]): void {
  // The loop also visits what it adds.
  for (const key of given)
    for (const keys of equated) if (keys.includes(key)) for (const other of keys) given.add(other);
}
