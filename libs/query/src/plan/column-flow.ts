import { rewrite, type Expr } from '#lib/expr';
import { usageOfArgument, USAGES, usedAs, type Usage } from '#lib/sql';
import { idOf, refTo } from '../tree/expressions.js';
import type { Call, Relation, RelationOf } from '../tree/relation.js';
import { arrangingOf, expressionsOf, inputsOf, nodesOf } from '../tree/traversal.js';

/** A column, or a field nested in one, and how it was used. */
export interface UsedColumn extends Usage {
  readonly path: readonly string[];
}

export interface ScannedColumn extends UsedColumn {
  readonly table: number;
}

/** What a column is made of. */
type Definition = readonly (readonly [Expr, Usage])[];

const each = (exprs: readonly Expr[], usage: Usage): Definition => exprs.map((expr) => [expr, usage]);

const distinct = <T extends UsedColumn>(all: readonly T[], keyOf: (used: T) => unknown): T[] => [
  ...new Map(all.map((used) => [JSON.stringify([keyOf(used), used.use, used.reveals]), used])).values(),
];

/** The columns that an expression reads. A bare one is copied. */
export function columnsUsedBy(root: Expr): UsedColumn[] {
  const found: UsedColumn[] = [];
  const visit = (part: Expr, usage: Usage): Expr =>
    rewrite(part, (expr) => {
      if (expr.kind === 'column') found.push({ ...usage, path: expr.path });
      if (expr.kind !== 'case') return undefined;
      for (const { when, result } of expr.branches) {
        visit(when, usedAs(usage, USAGES.tested));
        visit(result, usage);
      }
      visit(expr.otherwise, usage);
      return expr;
    });
  visit(root, root.kind === 'column' ? USAGES.copied : USAGES.computed);
  return distinct(found, ({ path }) => path);
}

/**
 * Where the values of a checked query come from. It follows the rules of `traceDataFlow`, which has only names
 * to go by: this one sees the columns that were really read, through views and after masks have hidden some.
 */
export class ColumnFlow {
  private readonly scanned = new Map<string, { table: number; field: string }>();
  private readonly definitions = new Map<string, Definition>();
  private readonly known = new Map<string, ScannedColumn[]>();

  constructor(private readonly relation: Relation) {
    for (const node of nodesOf(relation)) this.define(node);
  }

  /** Of a column, or of the field at `nested` in it. */
  originsOf(id: string, nested: readonly string[] = []): ScannedColumn[] {
    const scanned = this.scanned.get(id);
    if (scanned) return [{ table: scanned.table, path: [scanned.field, ...nested], use: 'COPY' }];
    const key = JSON.stringify([id, nested]);
    if (!this.known.has(key)) this.known.set(key, this.trace(this.definitions.get(id) ?? [], nested));
    return this.known.get(key)!;
  }

  /** The columns that decide which rows there are, and in which order. */
  get choosing(): ScannedColumn[] {
    return this.trace(each(choosersIn(this.relation), USAGES.choosing), []);
  }

  private trace(definition: Definition, nested: readonly string[]): ScannedColumn[] {
    const origins = definition.flatMap(([expr, usage]) =>
      columnsUsedBy(expr).flatMap((read) => {
        const { path, ...own } = usedAs(read, usage);
        const fields = [...path.slice(1), ...(own.use === 'COPY' ? nested : [])];
        return this.originsOf(path[0]!, fields).map((origin) => usedAs(origin, own));
      }),
    );
    return distinct(origins, ({ table, path }) => [table, path]);
  }

  private define(node: Relation): void {
    const { definitions } = this;
    switch (node.kind) {
      case 'scan':
        for (const { id, field } of node.columns) this.scanned.set(id, { table: node.table, field });
        break;
      case 'project':
        for (const { column, expr } of node.values)
          if (idOf(expr) !== column.id) definitions.set(column.id, [[expr, USAGES.copied]]);
        break;
      case 'aggregate':
      case 'window':
        for (const call of node.calls) definitions.set(call.column.id, definitionOfCall(call));
        break;
      case 'subquery':
        definitions.set(node.column.id, definitionOfSubquery(node));
        break;
      case 'explode':
        for (const { id } of [...node.columns, ...(node.position ? [node.position] : [])])
          definitions.set(id, [[node.operand, USAGES.computed]]);
        break;
      case 'set': {
        const giving = node.operator === 'except' ? node.operands.slice(0, 1) : node.operands;
        for (const [place, { id }] of node.columns.entries())
          definitions.set(
            id,
            each(
              giving.map(({ columns }) => refTo(columns[place]!)),
              USAGES.copied,
            ),
          );
        break;
      }
      default:
    }
  }
}

function definitionOfSubquery(node: RelationOf<'subquery'>): Definition {
  const choosers = choosersIn(node.query.relation);
  // Whether there is a row says what a test of its conditions would.
  if (node.test === 'exists') return each(choosers, USAGES.tested);
  const usage = node.test === 'scalar' ? USAGES.copied : USAGES.computed;
  return [...each(expressionsOf(node), usage), ...each(choosers, USAGES.choosing)];
}

function definitionOfCall(call: Call): Definition {
  const choosing = [...(call.filter ? [call.filter] : []), ...arrangingOf(call)];
  return [
    ...call.args.map((arg, place) => [arg, usageOfArgument(call.name, place)] as const),
    ...each(choosing, USAGES.choosing),
  ];
}

/** Those of a subquery are left out: they bear on its outcome, wherever that goes. */
function choosersIn(node: Relation): Expr[] {
  const inputs = node.kind === 'subquery' ? [node.input] : inputsOf(node);
  return [...inputs.flatMap(choosersIn), ...ownChoosers(node)];
}

function ownChoosers(node: Relation): Expr[] {
  if (node.kind === 'aggregate') return node.keys.map(refTo);
  if (node.kind === 'set') return node.operator === 'union' && node.all ? [] : expressionsOf(node);
  return ['scan', 'filter', 'join', 'sort', 'explode'].includes(node.kind) ? expressionsOf(node) : [];
}
