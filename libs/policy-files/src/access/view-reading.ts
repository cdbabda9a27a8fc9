import {
  and,
  columnsOf,
  digest,
  FALSE,
  formatName,
  isTrue,
  simplify,
  simplifyPredicate,
  TRUE,
  type Expr,
} from '#lib/expr';
import { ColumnTree, otherInputsOf, type Column, type Decision } from '#lib/policy';
import { fieldsOfScan, inlined, type ScanQuery } from '#lib/query';
import { describeRows, sourceKey, sourceKeysAt, type Reading, type TableReading } from './reading.js';
import { CLEAR, HIDDEN, LEVELS, NULL, type Treatment, type Treatments } from './treatments.js';

export const servedColumnsOf = ({ view }: Decision): { name: string; expr: Expr }[] =>
  view.map(({ field, expr }) => ({ name: field.name, expr }));

/** `value` is over stored values, and `inputs` are the governed columns that it is made from. */
export function computedTreatment(
  value: Expr,
  inputs: readonly { name: string; treatment: Treatment }[],
): Treatment {
  if (value.kind === 'literal' && value.value === null) return NULL;
  const isConstant = columnsOf(value).length === 0;
  const names = inputs.map(
    ({ name, treatment }) => name + (treatment === CLEAR ? '' : ` (${treatment.label})`),
  );
  return {
    label:
      names.length === 0 && isConstant
        ? 'CONSTANT'
        : `computed from ${[...new Set(names)].join(', ') || 'the rows'}`,
    identity: digest(value),
    level: isConstant ? LEVELS.constant : LEVELS.derived,
  };
}

/** A masked column also gives the columns that its mask is computed from. */
export function onlyGiven(place: number, table: TableReading, selected: ReadonlySet<string>): Treatments {
  const behindMasks = table.decision.masks
    .filter(({ column }) => selected.has(sourceKey(place, formatName(column.path))))
    .flatMap(otherInputsOf)
    .flatMap((path) => sourceKeysAt(place, table, path));
  const given = new Set([...selected, ...behindMasks]);
  return new Map(
    [...table.columns].map(([name, each]) => [name, given.has(sourceKey(place, name)) ? each : HIDDEN]),
  );
}

/** What is left of a table's reading after `query`, the views as a real read compiles them. */
export function readingOfScan(table: TableReading, query: ScanQuery, names: readonly string[]): Reading {
  const served = servedColumnsOf(table.decision);
  const overStored = (expr: Expr): Expr => inlined(expr, served);
  const condition = query.limit === 0 ? FALSE : simplifyPredicate(overStored(query.where ?? TRUE));
  const predicate = simplifyPredicate(and(table.predicate, condition));
  // Fewer rows before a LIMIT let others in, so nothing is proved about two such readings.
  const isCut = (query.offset ?? 0) > 0 || query.limit !== undefined;
  const order = query.orderBy?.map(({ expr }) => overStored(expr)) ?? [];
  const pickedBy = isCut ? [predicate, ...order].map((expr) => digest(expr)).join() : undefined;

  const treatmentAt = (path: readonly string[]): Treatment => table.columns.get(formatName(path)) ?? HIDDEN;
  const sourcesOf = (paths: readonly string[][]): string[] =>
    paths.flatMap((path) => sourceKeysAt(0, table, path));
  const computed = (expr: Expr): Treatment => {
    const paths = columnsOf(expr);
    const inputs = paths.map((path) => ({ name: formatName(path), treatment: treatmentAt(path) }));
    const treatment = computedTreatment(simplify(overStored(expr)), inputs);
    return treatment === NULL ? NULL : { ...treatment, sources: sourcesOf(paths) };
  };

  const columns = new Map<string, Treatment>(names.map((name) => [formatName([name]), HIDDEN]));
  const passOn = ({ path, children }: Column, from: readonly string[]): void => {
    const source = [...from, ...path.slice(1)];
    const treatment = treatmentAt(source);
    const identity = treatment === NULL ? NULL.identity : `${treatment.identity} ${formatName(source)}`;
    columns.set(formatName(path), { ...treatment, identity, sources: sourcesOf([source]) });
    for (const child of children) passOn(child, from);
  };
  for (const [place, output] of new ColumnTree(fieldsOfScan(query)).roots.entries()) {
    const expr = query.select[place]?.expr;
    if (expr?.kind === 'column') passOn(output, expr.path);
    else columns.set(formatName(output.path), expr ? computed(expr) : { ...CLEAR, sources: [] });
  }

  const given = new Set(sourcesOf(query.select.flatMap(({ expr }) => columnsOf(expr))));
  return {
    form: 'scan',
    predicate,
    pickedBy,
    rows: describeRows(predicate, [table], isCut || !isTrue(condition)),
    columns,
    tables: [{ ...table, predicate, pickedBy, columns: onlyGiven(0, table, given) }],
  };
}

/** It may give any of the tables' columns, and other rows after any change to them or to `traits` of its reader. */
export function readingOfUnknownView(tables: readonly TableReading[], traits: string): Reading {
  const pickedBy = tables.map(({ decision }) => decision.fingerprint).join() + traits;
  return {
    form: 'unknown',
    predicate: TRUE,
    pickedBy,
    rows: describeRows(TRUE, tables, true),
    columns: new Map(),
    tables: tables.map((table) => ({ ...table, pickedBy })),
  };
}
