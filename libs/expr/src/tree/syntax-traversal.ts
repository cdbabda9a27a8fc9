import { unreachable } from '#lib/errors';
import type {
  FromSyntax,
  GroupingSyntax,
  QueryBody,
  QuerySyntax,
  TableSyntax,
  WindowSyntax,
} from '../query-syntax.js';
import type { Syntax } from '../syntax.js';

const present = <T>(parts: readonly (T | undefined)[]): T[] => parts.filter((part) => part !== undefined);

/** The expressions directly under one, without those of its subquery. */
function operandsOf(syntax: Syntax): readonly (Syntax | undefined)[] {
  switch (syntax.kind) {
    case 'literal':
    case 'interval':
    case 'name':
    case 'star':
    case 'exists':
    case 'subquery':
      return [];
    case 'and':
    case 'or':
    case 'tuple':
      return syntax.operands;
    case 'not':
    case 'negate':
    case 'isNull':
    case 'cast':
    case 'inSubquery':
      return [syntax.operand];
    case 'compare':
    case 'arithmetic':
      return [syntax.left, syntax.right];
    case 'between':
      return [syntax.operand, syntax.low, syntax.high];
    case 'in':
      return [syntax.operand, ...syntax.list];
    case 'like':
      return [syntax.operand, syntax.pattern];
    case 'case':
      return [
        syntax.operand,
        ...syntax.branches.flatMap(({ when, result }) => [when, result]),
        syntax.otherwise,
      ];
    case 'call':
      return [
        ...syntax.args,
        syntax.filter,
        ...(syntax.withinGroup ?? []).map(({ expression }) => expression),
        ...(syntax.over ? windowExpressions(syntax.over) : []),
      ];
    case 'lambda':
      return [syntax.body];
    default:
      return unreachable(syntax);
  }
}

function operandsAndBodyOf(syntax: Syntax): readonly (Syntax | undefined)[] {
  const operands = operandsOf(syntax);
  if (syntax.kind !== 'call' || !syntax.definition) return operands;
  const { parameters, body } = syntax.definition;
  return [...operands, ...parameters.slice(syntax.args.length).map((each) => each.default), body];
}

function windowExpressions({ partitionBy, orderBy, frame }: WindowSyntax): Syntax[] {
  const offsets = present([frame?.start.offset, frame?.end.offset]);
  return [...partitionBy, ...orderBy.map(({ expression }) => expression), ...offsets];
}

function groupingExpressions(grouping: GroupingSyntax): readonly Syntax[] {
  if (grouping.kind === 'sets')
    return [...(grouping.listed ?? []), ...grouping.items.flatMap(groupingExpressions)];
  return grouping.kind === 'keys' ? grouping.keys : grouping.groups.flat();
}

type QueryPart = QueryBody | FromSyntax;

/** What stands directly in a part of a query, apart from the queries of its WITH. */
function contentsOf(part: QueryPart): { parts: readonly QueryPart[]; expressions: readonly Syntax[] } {
  switch (part.kind) {
    case 'query':
      return { parts: [part.body], expressions: part.orderBy.map(({ expression }) => expression) };
    case 'select': {
      const { items, where, groupBy = 'all', having, windows = [], qualify } = part;
      const expressions = present([
        ...items.map((item) => (item.kind === 'expression' ? item.expression.syntax : undefined)),
        where,
        ...(groupBy === 'all' ? [] : groupBy.flatMap(groupingExpressions)),
        having,
        ...windows.flatMap(({ window }) => windowExpressions(window)),
        qualify,
      ]);
      return { parts: present([part.from]), expressions };
    }
    case 'set':
      return { parts: part.operands, expressions: [] };
    case 'values':
      return { parts: [], expressions: part.rows.flat() };
    case 'join':
      return { parts: [part.left, part.right], expressions: present([part.on]) };
    case 'subquery':
      return { parts: [part.query], expressions: [] };
    case 'function':
      return { parts: [], expressions: [part.call] };
    case 'table':
    case 'changes':
      return { parts: [], expressions: [] };
    default:
      return unreachable(part);
  }
}

/** The expressions of every clause of a query, and of the queries in its WITH and FROM. */
export function expressionsIn(part: QueryPart): Syntax[] {
  const { parts, expressions } = contentsOf(part);
  const common = part.kind === 'query' ? part.with.map(({ query }) => query) : [];
  return [...[...common, ...parts].flatMap(expressionsIn), ...expressions];
}

function walkUnder(
  root: Syntax,
  childrenOf: (syntax: Syntax) => readonly (Syntax | undefined)[],
  visit: (syntax: Syntax, depth: number) => void,
): void {
  const pending: [Syntax, number][] = [[root, 1]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [current, depth] = next;
    visit(current, depth);
    for (const child of present(childrenOf(current)).toReversed()) pending.push([child, depth + 1]);
  }
}

/** Visits every node, parents first, including those of subqueries and of inlined functions. The root has depth 1. */
export function walkSyntax(syntax: Syntax, visit: (syntax: Syntax, depth: number) => void): void {
  walkUnder(
    syntax,
    (node) => [...operandsAndBodyOf(node), ...('query' in node ? expressionsIn(node.query) : [])],
    visit,
  );
}

/** Like `walkSyntax`, but it enters neither subqueries nor functions. */
export function walkOperands(syntax: Syntax, visit: (syntax: Syntax, depth: number) => void): void {
  walkUnder(syntax, operandsOf, visit);
}

/** The name under which WITH could define what this names. */
export function commonNameOf(table: TableSyntax): string | undefined {
  return table.kind === 'table' && table.name.length === 1 && !table.tableId
    ? table.name[0]!.toLowerCase()
    : undefined;
}

/** Every place where a query names a table or a view, at any depth. Names that WITH defines are left out. */
export function tablesIn(query: QuerySyntax): TableSyntax[] {
  const tables: TableSyntax[] = [];
  const defined: string[] = [];
  const visit = (part: QueryPart): void => {
    const outer = defined.length;
    for (const { name, recursive, query: definition } of part.kind === 'query' ? part.with : []) {
      if (!recursive) visit(definition);
      defined.push(name.toLowerCase());
      if (recursive) visit(definition);
    }
    if ((part.kind === 'table' || part.kind === 'changes') && !defined.includes(commonNameOf(part) ?? ''))
      tables.push(part);
    const { parts, expressions } = contentsOf(part);
    parts.forEach(visit);
    for (const syntax of expressions)
      walkUnder(syntax, operandsAndBodyOf, (node) => 'query' in node && visit(node.query));
    defined.length = outer;
  };
  visit(query);
  return tables;
}

/** The table of a query that is one SELECT from one table. */
export function onlyTableOf(query: QuerySyntax): TableSyntax | undefined {
  const [table, second] = tablesIn(query);
  return query.body.kind === 'select' && query.body.from === table && !second ? table : undefined;
}
