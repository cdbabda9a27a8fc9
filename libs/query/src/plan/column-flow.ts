import { columnsOf, type Expr } from '#lib/expr';
import { idOf, refTo } from '../tree/expressions.js';
import type { Call, Relation } from '../tree/relation.js';
import { argumentsOf, arrangingOf, expressionsOf, nodesOf } from '../tree/traversal.js';

/** COPY is the value unchanged, DIRECT is computed from it, and INDIRECT only chose, grouped or ordered the rows. */
export type ColumnUse = 'COPY' | 'DIRECT' | 'INDIRECT';

/** A governed column, or a field nested in one, and how it was used. */
export interface ScannedColumn {
  readonly table: number;
  readonly path: readonly string[];
  readonly use: ColumnUse;
}

const WEAKEST_LAST: readonly ColumnUse[] = ['COPY', 'DIRECT', 'INDIRECT'];

export const weakerUse = (a: ColumnUse, b: ColumnUse): ColumnUse =>
  WEAKEST_LAST.indexOf(a) > WEAKEST_LAST.indexOf(b) ? a : b;

const distinct = (all: readonly ScannedColumn[]): ScannedColumn[] => [
  ...new Map(all.map((each) => [JSON.stringify([each.table, each.path, each.use]), each])).values(),
];

/** What a column is made of: expressions that it equals, that it is computed from, and that only bear on it. */
type Definition = Partial<Record<ColumnUse, readonly Expr[]>>;

/** Where the values of a query come from. Masks and tags follow a copy by this, so in doubt a use is DIRECT. */
export class ColumnFlow {
  private readonly scanned = new Map<string, { table: number; field: string }>();
  private readonly definitions = new Map<string, Definition>();
  private readonly known = new Map<string, ScannedColumn[]>();

  constructor(private readonly relation: Relation) {
    for (const node of nodesOf(relation)) this.define(node);
  }

  /** Of a column, or of the field at `nested` in it. */
  originsOf(id: string, nested: readonly string[] = []): ScannedColumn[] {
    const key = JSON.stringify([id, nested]);
    if (!this.known.has(key)) this.known.set(key, this.trace(id, nested));
    return this.known.get(key)!;
  }

  /** The columns that decide which rows there are, and in which order. */
  get choosing(): ScannedColumn[] {
    return distinct(this.usedIn(choosersIn(this.relation), 'INDIRECT'));
  }

  private trace(id: string, nested: readonly string[]): ScannedColumn[] {
    const scanned = this.scanned.get(id);
    if (scanned) return [{ table: scanned.table, path: [scanned.field, ...nested], use: 'COPY' }];
    const { COPY = [], DIRECT = [], INDIRECT = [] } = this.definitions.get(id) ?? {};
    const copied = COPY.flatMap((expr) =>
      expr.kind === 'column'
        ? this.originsOf(expr.path[0]!, [...expr.path.slice(1), ...nested])
        : this.usedIn([expr], 'DIRECT'),
    );
    return distinct([...copied, ...this.usedIn(DIRECT, 'DIRECT'), ...this.usedIn(INDIRECT, 'INDIRECT')]);
  }

  private usedIn(exprs: readonly Expr[], use: ColumnUse): ScannedColumn[] {
    return exprs
      .flatMap(columnsOf)
      .flatMap(([id, ...nested]) => this.originsOf(id!, nested))
      .map((origin) => ({ ...origin, use: weakerUse(origin.use, use) }));
  }

  private define(node: Relation): void {
    const { definitions } = this;
    switch (node.kind) {
      case 'scan':
        for (const { id, field } of node.columns) this.scanned.set(id, { table: node.table, field });
        break;
      case 'project':
        for (const { column, expr } of node.values)
          if (idOf(expr) !== column.id) definitions.set(column.id, { COPY: [expr] });
        break;
      case 'aggregate':
      case 'window':
        for (const call of node.calls) definitions.set(call.column.id, definitionOfCall(call));
        break;
      case 'subquery': {
        // Whether there is a row says what a comparison with its conditions would.
        const tested = node.test === 'exists' ? choosersIn(node.query.relation) : expressionsOf(node);
        definitions.set(node.column.id, node.test === 'scalar' ? { COPY: tested } : { DIRECT: tested });
        break;
      }
      case 'explode':
        for (const { id } of [...node.columns, ...(node.position ? [node.position] : [])])
          definitions.set(id, { DIRECT: [node.operand] });
        break;
      case 'set': {
        const giving = node.operator === 'except' ? node.operands.slice(0, 1) : node.operands;
        for (const [place, { id }] of node.columns.entries())
          definitions.set(id, { COPY: giving.map(({ columns }) => refTo(columns[place]!)) });
        break;
      }
      default:
    }
  }
}

function definitionOfCall(call: Call): Definition {
  if (call.name === 'grouping') return { INDIRECT: call.args };
  return { DIRECT: argumentsOf(call), INDIRECT: arrangingOf(call) };
}

function choosersIn(relation: Relation): Expr[] {
  return nodesOf(relation).flatMap((node) => {
    if (node.kind === 'aggregate') return node.keys.map(refTo);
    if (node.kind === 'set') return node.operator === 'union' && node.all ? [] : expressionsOf(node);
    return ['scan', 'filter', 'join', 'sort', 'explode'].includes(node.kind) ? expressionsOf(node) : [];
  });
}
