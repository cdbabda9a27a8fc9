import { WeirError } from '#lib/errors';
import {
  asDecimal,
  at,
  cast,
  decimalType,
  isExact,
  MAX_PRECISION,
  unify,
  type Bindings,
  type Expr,
  type QueryBody,
  type QuerySyntax,
  type SetSyntax,
  type ValuesSyntax,
} from '#lib/expr';
import { requireWithin } from '../limits.js';
import type { BoundQuery, QueryTable } from '../sources.js';
import { refTo } from '../tree/expressions.js';
import type { CheckedQuery } from '../tree/relation.js';
import { Clause } from './clause.js';
import { requireComparable } from './comparable.js';
import { Compilation, namesOf, valueOf, type Checked, type Context, type Definition } from './context.js';
import { checkDefinition, checkFrom, inputOf, oneRow } from './from.js';
import { visible } from './names.js';
import { checkSelect, type Paging } from './select.js';
import { selecting } from './subqueries.js';

/** A write refuses a selected value that cannot be computed, where a read gives NULL. */
export type Purpose = 'read' | 'write';

const UNPAGED: Paging = { orderBy: [] };

/**
 * Resolves names and types for one reader. The query is checked against `tables`, and so knows no other columns.
 * Without `bindings` it stands for every reader, and can be traced but not run.
 */
export function checkQuery(
  { query, sources }: BoundQuery,
  tables: readonly QueryTable[],
  bindings: Bindings | null,
  purpose: Purpose = 'read',
): CheckedQuery {
  const { relation, outputs } = nestedQuery(query, {
    compilation: new Compilation(tables, bindings, nestedQuery),
    sources,
    definitions: new Map(),
    outer: undefined,
    depth: 0,
    isInView: false,
    isWritten: purpose === 'write',
  });
  return {
    relation,
    columns: outputs.map(({ name, column }) => ({ id: column!.id, type: column!.type, name })),
  };
}

function nestedQuery(query: QuerySyntax, around: Context): Checked {
  let context = { ...around, depth: around.depth + 1 };
  requireWithin('depth', context.depth);
  const own = new Map<string, Definition>();
  for (const table of query.with) {
    const { name, recursive, position } = table;
    if (recursive) throw new WeirError('NOT_SUPPORTED', 'WITH RECURSIVE is not supported', { position });
    if (own.has(name.toLowerCase()))
      throw new WeirError('INVALID_ARGUMENT', `WITH defines ${name} twice`, { position });
    own.set(name.toLowerCase(), { table, context, isUsed: false });
    context.compilation.count('terms', around.definitions.size + own.size);
    context = { ...context, definitions: new Map([...around.definitions, ...own]) };
  }
  const checked = checkBody(query.body, query, context);
  // A mistake in one that nothing uses is still a mistake. A view had its check when it was made.
  for (const definition of context.isInView ? [] : [...own.values()].toReversed())
    if (!definition.isUsed) checkDefinition(definition, context);
  return checked;
}

function checkBody(body: QueryBody, paging: Paging, context: Context): Checked {
  if (body.kind === 'select')
    return checkSelect(body, paging, body.from ? checkFrom(body.from, context) : oneRow(), context);
  const checked =
    body.kind === 'query'
      ? nestedQuery(body, context)
      : body.kind === 'set'
        ? at(body, () => checkSet(body, context))
        : checkValues(body, context);
  if (paging.orderBy.length === 0 && (paging.limit ?? paging.offset) === undefined) return checked;
  return checkSelect({ kind: 'select', items: [{ kind: 'star' }] }, paging, inputOf(checked), context);
}

function checkSet({ operator, all, operands }: SetSyntax, around: Context): Checked {
  const context = { ...around, depth: around.depth + 1 };
  requireWithin('depth', context.depth);
  const word = operator.toUpperCase();
  const checked = operands.map((operand) => checkBody(operand, UNPAGED, context));
  const first = checked[0]!.outputs;
  const other = checked.find(({ outputs }) => outputs.length !== first.length)?.outputs;
  if (other)
    throw new WeirError(
      'INVALID_ARGUMENT',
      `${word} needs as many columns on each side, not ${first.length} and ${other.length}`,
    );

  // Only UNION ALL gives the same rows without a hidden column.
  const comparesRows = operator !== 'union' || !all;
  const places = first.map(({ name, text }, place) => {
    const columns = checked.map(({ outputs }) => outputs[place]!.column);
    if (!comparesRows && columns.includes(undefined)) return { name, text, column: undefined, values: [] };
    const values = unifiedColumns(
      columns.map((column) => refTo(visible(column))),
      word,
    );
    if (comparesRows) requireComparable(values[0]!, word);
    return { name, text, column: context.compilation.newColumn(values[0]!.type), values };
  });
  const selections = checked.map((operand, index) => {
    const values = places.flatMap(({ name, values: each }) =>
      each[index] ? { name, expr: each[index] } : [],
    );
    return selecting(operand, values, context);
  });
  const columns = places.flatMap(({ column }) => column ?? []);
  return { relation: { kind: 'set', operator, all, columns, operands: selections }, outputs: places };
}

/** Where decimals would need more than 38 digits, Spark rounds their fractions, and so loses no large value. */
function unifiedColumns(columns: readonly Expr[], word: string): Expr[] {
  const unified = unify(columns, word);
  const { type } = unified[0]!;
  if (type.kind !== 'decimal') return unified;
  const exact = columns.filter((column) => isExact(column.type)).map((column) => asDecimal(column.type));
  const room = MAX_PRECISION - Math.max(...exact.map(({ precision, scale }) => precision - scale));
  return type.scale <= room
    ? unified
    : columns.map((column) => cast(column, decimalType(MAX_PRECISION, room)));
}

function checkValues({ rows }: ValuesSyntax, context: Context): Checked {
  const own = { ...context, outer: undefined };
  const clause = new Clause('VALUES', namesOf([], own), own);
  const byColumn = rows[0]!.map((first, place) => {
    const name = `col${place + 1}`;
    const cells = rows.map((row) => clause.value(row[place]!));
    const unified = at(first, () => unify(cells, 'A column of VALUES'));
    return {
      name,
      column: context.compilation.newColumn(unified[0]!.type),
      cells: unified.map((cell) => valueOf(cell, name, context)),
    };
  });
  if (clause.steps.length > 0) throw new WeirError('NOT_SUPPORTED', 'VALUES cannot hold a subquery');
  const columns = byColumn.map(({ column }) => column);
  return {
    relation: {
      kind: 'values',
      columns,
      rows: rows.map((_, row) => byColumn.map(({ cells }) => cells[row]!)),
    },
    outputs: byColumn,
  };
}
