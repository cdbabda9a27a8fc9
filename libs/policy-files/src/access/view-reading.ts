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
import { ColumnTree, pathsOverlap, type Column, type Subject } from '#lib/policy';
import { fieldsOfScan, inlined, type ScanQuery } from '#lib/query';
import { traitsOf } from './distinctions.js';
import { describeRows, type Reading } from './reading.js';
import { CLEAR, HIDDEN, LEVELS, NULL, type Treatment } from './treatments.js';

/** What is left of a table's reading after `query`, the views as a real read compiles them. */
export function readingOfView(
  table: Reading,
  tree: ColumnTree,
  query: ScanQuery,
  names: readonly string[],
): Reading {
  const { decision } = table;
  const served = decision.view.map(({ field, expr }) => ({ name: field.name, expr }));
  const overStored = (expr: Expr): Expr => inlined(expr, served);
  const condition = query.limit === 0 ? FALSE : simplifyPredicate(overStored(query.where ?? TRUE));
  const predicate = simplifyPredicate(and(table.predicate, condition));
  // Fewer rows before a LIMIT let others in, so nothing is proved about two such readings.
  const isCut = (query.offset ?? 0) > 0 || query.limit !== undefined;
  const order = query.orderBy?.map(({ expr }) => overStored(expr)) ?? [];
  const pickedBy = isCut ? [predicate, ...order].map((expr) => digest(expr)).join() : undefined;

  const treatmentAt = (path: readonly string[]): Treatment => table.columns.get(formatName(path)) ?? HIDDEN;
  const sourcesOf = (paths: readonly string[][]): string[] =>
    tree.all
      .filter((column) => paths.some((path) => pathsOverlap(column.path, path)))
      .map(({ path }) => formatName(path));
  const computed = (expr: Expr): Treatment => {
    const [paths, value] = [columnsOf(expr), simplify(overStored(expr))];
    if (value.kind === 'literal' && value.value === null) return NULL;
    const inputs = paths.map((path) => {
      const input = treatmentAt(path);
      return formatName(path) + (input === CLEAR ? '' : ` (${input.label})`);
    });
    return {
      label: inputs.length > 0 ? `computed from ${inputs.join(', ')}` : 'CONSTANT',
      identity: digest(value),
      level: columnsOf(value).length > 0 ? LEVELS.derived : LEVELS.constant,
      sources: sourcesOf(paths),
    };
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
    decision,
    predicate,
    pickedBy,
    rows: describeRows(predicate, decision, isCut || !isTrue(condition)),
    columns,
    tableColumns: new Map([...table.columns].map(([name, each]) => [name, given.has(name) ? each : HIDDEN])),
  };
}

/** Without its text, a view may give any of the table's columns, and other rows after any change for its reader. */
export function readingOfUnknownView(table: Reading, subject: Subject): Reading {
  const { predicate, decision } = table;
  return {
    ...table,
    pickedBy: decision.fingerprint + traitsOf(subject),
    rows: describeRows(predicate, decision, true),
    columns: new Map(),
  };
}
