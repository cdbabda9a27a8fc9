import type { FromSyntax, Syntax, TableSyntax } from '#lib/expr';
import type { Name } from '../statement.js';
import type { ForeignStatement, ForeignWrite } from '../statements/foreign-script.js';
import type { Assignment, MergeClause } from '../write-statement.js';
import {
  distinct,
  findColumn,
  isKnown,
  placed,
  sameName,
  type Origin,
  type Relation,
  type TableReference,
} from './relation.js';
import { EMPTY_SCOPE, QueryTracer, type Scope } from './trace-query.js';

export interface DataFlow {
  /** The tables that the statement reads. */
  readonly tables: readonly TableReference[];
  /** The target's columns that it writes. */
  readonly columns: readonly { readonly path: Name; readonly origins: readonly Origin[] }[];
  /** What decides which rows are written. */
  readonly rows: readonly Origin[];
  /** What could not be traced. */
  readonly notes: readonly string[];
}

export interface FlowCatalog {
  /** Undefined for a table whose columns are not known. */
  columnsOf(table: TableReference): readonly string[] | undefined;
  /** Absent where the query itself makes the columns, as in a view. */
  readonly targetColumns?: readonly string[] | undefined;
}

type Traced = Pick<DataFlow, 'columns' | 'rows'>;

type Change = ForeignWrite & { kind: 'update' | 'delete' | 'merge' };

/**
 * Traces by names alone, so the SQL may use functions, types and tables that Weir does not know.
 * What Weir runs itself is traced from the checked query, by `ColumnFlow`.
 */
export function traceDataFlow({ commonTables, write }: ForeignStatement, catalog: FlowCatalog): DataFlow {
  const { targetColumns } = catalog;
  const tracer = new QueryTracer((table) => (table.isTarget ? targetColumns : catalog.columnsOf(table)));
  const scope = tracer.withTables(commonTables, EMPTY_SCOPE);
  const { columns, rows } =
    write.kind === 'query' || write.kind === 'insert'
      ? traceRows(write, tracer, scope, targetColumns)
      : traceChange(write, tracer, scope, targetColumns);
  // A change that reads only the rows that it changes says nothing about where they came from.
  const fromElsewhere = (origins: readonly Origin[]): Origin[] =>
    distinct(origins.filter(({ table, use, reveals }) => !table.isTarget || use !== 'INDIRECT' || reveals));
  const written = columns.map(({ path, origins }) => ({ path, origins: fromElsewhere(origins) }));
  const readsItself = written.some(({ origins }) => origins.some(({ table }) => table.isTarget));
  return {
    tables: [...tracer.tables.values()].filter((table) => !table.isTarget || readsItself),
    columns: written,
    rows: fromElsewhere(rows),
    notes: [...tracer.notes],
  };
}

function byName(
  columns: Relation['columns'],
  targetColumns: readonly string[] | undefined,
): Traced['columns'] {
  if (!targetColumns) return columns.filter(isKnown).map(({ name, origins }) => ({ path: [name], origins }));
  return targetColumns.flatMap((name) => {
    const found = findColumn(columns, name);
    return found && found !== 'unclear' ? [{ path: [name], origins: found.origins }] : [];
  });
}

function traceRows(
  write: ForeignWrite & { kind: 'query' | 'insert' },
  tracer: QueryTracer,
  scope: Scope,
  targetColumns: readonly string[] | undefined,
): Traced {
  const source = write.kind === 'query' ? write : write.source;
  const relation = tracer.query(source.kind === 'values' ? source : source.query, scope);
  const { rows } = relation;
  if (write.kind === 'query' ? !write.columns : write.byName)
    return { columns: byName(relation.columns, targetColumns), rows };
  // A partition column that is given a constant takes no place in the query.
  const fixed = write.kind === 'insert' ? (write.partition ?? []) : [];
  const names =
    write.columns ?? targetColumns?.filter((name) => !fixed.some(({ column }) => sameName(name, column[0]!)));
  const outputs = placed(relation);
  const complete = outputs.length === relation.columns.length;
  if (!names || outputs.length > names.length) {
    tracer.notes.add("The query's columns do not match the target's");
    return { columns: [], rows };
  }
  if (!complete) tracer.notes.add('The places of the columns that * selects are not known');
  const columns = names.map((name, at) => ({ path: [name], origins: outputs[at]?.origins ?? [] }));
  return { columns, rows };
}

/** An UPDATE or a DELETE is a MERGE with one clause. */
function asMerge(write: Change): { others?: FromSyntax; on?: Syntax; clauses: readonly MergeClause[] } {
  if (write.kind !== 'merge') {
    const set = write.kind === 'update' ? write.set : [];
    return {
      others: write.from,
      on: write.where?.syntax,
      clauses: [{ on: 'matched', action: 'update', set }],
    };
  }
  const body = write.source.kind === 'select' ? write.source.query.body : undefined;
  return { others: body?.kind === 'select' ? body.from : undefined, on: write.on, clauses: write.clauses };
}

function traceChange(
  write: Change,
  tracer: QueryTracer,
  outer: Scope,
  targetColumns: readonly string[] | undefined,
): Traced {
  const { others, on, clauses } = asMerge(write);
  const target: TableSyntax = { kind: 'table', name: write.table, alias: write.alias };
  tracer.tables.set(target, { name: write.table, isTarget: true });
  const from: FromSyntax = others ? { kind: 'join', type: 'inner', left: target, right: others } : target;
  const { scope: both, rows } = tracer.from(from, outer);
  const only = (sources: Scope['sources']): Scope => ({
    ...both,
    sources,
    columns: sources.flatMap(({ columns }) => columns),
  });
  const scopes = {
    matched: both,
    notMatched: only(both.sources.slice(1)),
    notMatchedBySource: only(both.sources.slice(0, 1)),
  };
  const unqualified = (column: Name): Name =>
    column.length > 1 && sameName(column[0]!, write.alias ?? write.table.at(-1)!) ? column.slice(1) : column;
  const columns = clauses.flatMap((clause) => {
    const set = assignmentsOf(clause, tracer, targetColumns);
    if (set === '*') return byName(scopes.notMatched.columns, targetColumns);
    return set.map(({ column, value }) => ({
      path: unqualified(column),
      origins: tracer.value(value, scopes[clause.on]),
    }));
  });
  const tested = clauses.flatMap((clause) => tracer.conditions([clause.when], scopes[clause.on]));
  return { columns, rows: [...rows, ...tracer.conditions([on], both), ...tested] };
}

function assignmentsOf(
  clause: MergeClause,
  tracer: QueryTracer,
  targetColumns: readonly string[] | undefined,
): readonly Assignment[] | '*' {
  if (clause.action === 'delete') return [];
  if (clause.action === 'update') return clause.set;
  const { values, columns = targetColumns } = clause;
  if (values === '*') return values;
  if (columns?.length === values.length)
    return values.map((value, at) => ({ column: [columns[at]!], value }));
  tracer.notes.add("The inserted values do not match the target's columns");
  return [];
}
