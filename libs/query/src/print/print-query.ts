import { unreachable, WeirError } from '#lib/errors';
import { conjunctsOf, isFloating, isTrue, notComputable, walk, type Expr, type JoinType } from '#lib/expr';
import { barriersFor, mayGiveTwoRows } from '../plan/failures.js';
import { repeatedAggregates } from '../plan/repeats.js';
import { idOf } from '../tree/expressions.js';
import type { CheckedQuery, Column, Relation, RelationOf, Selection, Value } from '../tree/relation.js';
import { expressionsOf, keepsRight, nodesOf, outputOf } from '../tree/traversal.js';
import { callSql } from './calls.js';
import { castSql, orderSql, scalarSql, typedSql } from './scalars.js';

export interface PrintOptions {
  /** A SELECT of the scan's columns, in order. */
  scanSql(scan: RelationOf<'scan'>): string;
  /** SQL that makes its statement fail with this error. */
  raise(error: WeirError): string;
}

export interface PrintedQuery {
  /** Temporary tables to make first, in this order. The engine moves nothing across them. */
  readonly barriers: readonly { readonly table: string; readonly sql: string }[];
  /** Gives the columns c0, c1, … */
  readonly sql: string;
}

/** A FROM and a WHERE. Joins and filters gather in one, since DuckDB reorders no join across a projection. */
interface Block {
  readonly from: string;
  readonly isJoin?: boolean;
  readonly where: readonly string[];
  readonly ids: readonly string[];
}

const JOINS: Record<JoinType, string> = {
  inner: 'JOIN',
  left: 'LEFT JOIN',
  right: 'RIGHT JOIN',
  full: 'FULL JOIN',
  semi: 'SEMI JOIN',
  anti: 'ANTI JOIN',
};

const idList = (columns: readonly Column[]): string[] => columns.map(({ id }) => id);

function selectSql(list: readonly string[], { from, where }: Block, rest = ''): string {
  const condition = where.length > 0 ? ` WHERE ${where.join(' AND ')}` : '';
  return `SELECT ${list.join(', ') || 'true AS present'} FROM ${from}${condition} ${rest}`;
}

/** A planned query in DuckDB's SQL. Every name in it is made here, and every function comes from a fixed list. */
export function printQuery({ relation, columns }: CheckedQuery, options: PrintOptions): PrintedQuery {
  const printer = new Printer(relation, options);
  const list = columns.map(({ id }, place) => `${id} AS c${place}`);
  return { sql: selectSql(list, printer.block(relation)), barriers: printer.barriers };
}

class Printer {
  readonly barriers: { table: string; sql: string }[] = [];
  private readonly stores: ReturnType<typeof barriersFor>;
  private readonly uses = new Map<string, number>();
  private readonly repeated: ReadonlyMap<Relation, Relation>;
  private readonly sharedTables = new Map<Relation, string>();
  private aliasCount = 0;

  constructor(
    root: Relation,
    private readonly options: PrintOptions,
  ) {
    this.stores = barriersFor(root);
    this.repeated = repeatedAggregates(root);
    for (const expr of nodesOf(root).flatMap(expressionsOf))
      walk(
        expr,
        (node) =>
          node.kind === 'column' && this.uses.set(node.path[0]!, (this.uses.get(node.path[0]!) ?? 0) + 1),
      );
  }

  block(relation: Relation): Block {
    switch (relation.kind) {
      case 'scan': {
        const scan = this.derived(this.options.scanSql(relation), idList(relation.columns));
        return relation.restricted || this.stores === 'all' ? this.behindBarrier(scan) : scan;
      }
      case 'view':
        return this.behindBarrier(this.block(relation.input));
      case 'values': {
        const rows = relation.rows.map(
          (row) => `(${row.map((cell) => this.valueSql(cell)).join(', ') || 'true'})`,
        );
        return this.derived(`VALUES ${rows.join(', ')}`, idList(relation.columns));
      }
      case 'project': {
        const list = relation.values.map((value) => this.valueSql(value));
        const ids = relation.values.map(({ column }) => column.id);
        return this.derived(selectSql(list, this.block(relation.input)), ids);
      }
      case 'filter':
        return this.filter(relation);
      case 'join':
        return this.join(relation);
      case 'aggregate':
        return this.repeated.has(relation) ? this.shared(relation) : this.aggregate(relation);
      case 'window':
        return this.extended(
          this.block(relation.input),
          relation.calls.map((call) => [call.column, callSql(call)]),
        );
      case 'subquery':
        return this.extended(this.block(relation.input), [[relation.column, this.subquerySql(relation)]]);
      case 'explode':
        return this.extended(this.block(relation.input), explodedColumns(relation));
      case 'set': {
        const operator = ` ${relation.operator.toUpperCase()}${relation.all ? ' ALL' : ''} `;
        const operands = relation.operands.map((operand) => `(${this.selectionSql(operand)})`);
        return this.derived(operands.join(operator), idList(relation.columns));
      }
      case 'sort':
      case 'limit':
        return this.page(relation);
      default:
        return unreachable(relation);
    }
  }

  private derived(sql: string, ids: readonly string[]): Block {
    return {
      from: `(${sql}) r${this.aliasCount++}${ids.length > 0 ? `(${ids.join(', ')})` : ''}`,
      where: [],
      ids,
    };
  }

  private closed(block: Block): Block {
    return this.derived(selectSql(block.ids, block), block.ids);
  }

  private extended(input: Block, added: readonly (readonly [Column, string])[]): Block {
    const list = [...input.ids, ...added.map(([, sql]) => sql)];
    return this.derived(selectSql(list, input), [...input.ids, ...added.map(([{ id }]) => id)]);
  }

  private behindBarrier(block: Block): Block {
    return this.stores === 'none' ? block : this.stored(block);
  }

  private stored(block: Block): Block {
    const table = `barrier${this.barriers.length}`;
    this.barriers.push({ table, sql: selectSql(block.ids, block) });
    return { from: table, where: [], ids: block.ids };
  }

  /** Computed once for all its uses. */
  private shared(relation: RelationOf<'aggregate'>): Block {
    const first = this.repeated.get(relation)!;
    if (!this.sharedTables.has(first))
      this.sharedTables.set(first, this.stored(this.aggregate(relation)).from);
    return this.derived(`SELECT * FROM ${this.sharedTables.get(first)}`, idList(outputOf(relation)));
  }

  private valueSql({ expr, failure }: Value): string {
    if (!failure) return typedSql(expr);
    const refusal = this.options.raise(notComputable([failure.column]));
    return `CASE WHEN ${scalarSql(failure.when)} THEN ${refusal} ELSE ${typedSql(expr)} END`;
  }

  private selectionSql({ relation, columns }: Selection): string {
    return selectSql(idList(columns), this.block(relation));
  }

  /** A subquery that only this condition uses is written inside it, where DuckDB can make it a semi or an anti join. */
  private filter({ input, condition }: RelationOf<'filter'>): Block {
    const inline = new Map<string, string>();
    let below = input;
    while (
      below.kind === 'subquery' &&
      this.uses.get(below.column.id) === 1 &&
      standsBare(below.column.id, condition)
    ) {
      const { id } = below.column;
      inline.set(
        id,
        this.subquerySql(
          below,
          conjunctsOf(condition).some((part) => idOf(part) === id),
        ),
      );
      below = below.input;
    }
    const block = this.block(below);
    return { ...block, where: [...block.where, scalarSql(condition, inline)] };
  }

  private join(join: RelationOf<'join'>): Block {
    const { type, lateral, condition } = join;
    let [left, right] = [this.block(join.left), this.block(join.right)];
    // A condition may wait until after the join only where the join adds no NULLs to its side.
    if (left.where.length > 0 && (type === 'right' || type === 'full')) left = this.closed(left);
    if (lateral || (right.where.length > 0 && type !== 'inner')) right = this.closed(right);
    const operand = `${lateral ? 'LATERAL ' : ''}${right.isJoin ? `(${right.from})` : right.from}`;
    const isInner = type === 'inner';
    return {
      from: `${left.from} ${isInner ? `CROSS JOIN ${operand}` : `${JOINS[type]} ${operand} ON ${scalarSql(condition)}`}`,
      isJoin: true,
      where: [
        ...left.where,
        ...right.where,
        ...(isInner && !isTrue(condition) ? [scalarSql(condition)] : []),
      ],
      ids: [...left.ids, ...(keepsRight(join) ? right.ids : [])],
    };
  }

  private aggregate({ input, keys, sets, calls }: RelationOf<'aggregate'>): Block {
    // 0.0 and -0.0 are one group, which must not be named after whichever came first.
    const named = keys.map(({ id, type }) =>
      isFloating(type) ? `CASE WHEN ${id} = 0 THEN abs(${id}) ELSE ${id} END` : id,
    );
    const list = [...named, ...calls.map(callSql)];
    const groups = sets?.map((set) => `(${idList(set).join(', ')})`).join(', ');
    // In Spark, no rows make no group, not even the total of a ROLLUP.
    const grouping = groups
      ? `GROUP BY GROUPING SETS (${groups}) HAVING count(*) > 0`
      : keys.length > 0
        ? `GROUP BY ${idList(keys).join(', ')}`
        : '';
    const ids = idList([...keys, ...calls.map(({ column }) => column)]);
    return this.derived(selectSql(list.length > 0 ? list : ['count(*)'], this.block(input), grouping), ids);
  }

  /** With `onlyTrue`, it may give FALSE for NULL. */
  private subquerySql(subquery: RelationOf<'subquery'>, onlyTrue = false): string {
    const { test, operands, query, correlated } = subquery;
    const sql = this.selectionSql(query);
    if (test === 'exists') return `EXISTS (${sql})`;
    if (test === 'scalar') return mayGiveTwoRows(subquery) ? this.onlyRowSql(sql, correlated) : `(${sql})`;
    if (!correlated) return `((${operands.map(typedSql).join(', ')}) IN (${sql}))`;

    // DuckDB's correlated IN takes one column only, and is wrongly NULL where its query holds another subquery.
    const members = this.derived(sql, idList(query.columns));
    const equal = operands.map((operand, i) => `${typedSql(operand)} = ${members.ids[i]}`).join(' AND ');
    if (onlyTrue) return `EXISTS (SELECT true FROM ${members.from} WHERE ${equal})`;
    const tests = this.derived(`SELECT ${equal} FROM ${members.from}`, ['equal']);
    return `(SELECT CASE WHEN bool_or(equal) THEN true WHEN count(equal) = count(*) THEN false END FROM ${tests.from})`;
  }

  private onlyRowSql(sql: string, correlated: boolean): string {
    const refusal = this.options.raise(
      new WeirError('INVALID_ARGUMENT', 'A subquery that stands for one value gave more than one row', {
        suggestion: 'Use an aggregate such as max, or IN.',
      }),
    );
    const only = (rows: Block): string =>
      selectSql([`CASE WHEN count(*) > 1 THEN ${refusal} ELSE first(found) END`], rows);
    if (correlated) return `(${only(this.derived(sql, ['found']))})`;
    const firstTwo = this.stored(this.derived(`${sql} LIMIT 2`, ['found']));
    return `(${selectSql(['found'], this.stored(this.derived(only(firstTwo), ['found'])))})`;
  }

  private page(relation: RelationOf<'sort' | 'limit'>): Block {
    const { limit, offset = 0 } = relation.kind === 'limit' ? relation : {};
    const sorted = relation.kind === 'limit' ? relation.input : relation;
    const [input, keys] = sorted.kind === 'sort' ? [sorted.input, sorted.keys] : [sorted, []];
    const range = `${limit === undefined ? '' : `LIMIT ${limit}`} ${offset === 0 ? '' : `OFFSET ${offset}`}`;
    const block = this.block(input);
    return this.derived(selectSql(block.ids, block, `${orderSql(keys)} ${range}`), block.ids);
  }
}

/** Whether the column is reached through logic and comparisons alone. Other SQL may hold TRY, which refuses a subquery. */
function standsBare(id: string, expr: Expr): boolean {
  if (expr.kind === 'and' || expr.kind === 'or')
    return expr.operands.some((operand) => standsBare(id, operand));
  if (expr.kind === 'not' || expr.kind === 'isNull') return standsBare(id, expr.operand);
  return expr.kind === 'compare'
    ? standsBare(id, expr.left) || standsBare(id, expr.right)
    : idOf(expr) === id;
}

/** DuckDB unnests the lists of one SELECT side by side, and fills the shorter with NULL. */
function explodedColumns({ operand, outer, position, columns }: RelationOf<'explode'>): [Column, string][] {
  const value = typedSql(operand);
  const lists = operand.type.kind === 'map' ? [`map_keys(${value})`, `map_values(${value})`] : [value];
  const unnested = (list: string): string =>
    `unnest(${outer ? `CASE WHEN len(${list}) > 0 THEN ${list} ELSE [NULL] END` : list})`;
  const added = columns.map((column, i): [Column, string] => [column, unnested(lists[i]!)]);
  return position ? [[position, castSql(`unnest(range(len(${lists[0]})))`, position.type)], ...added] : added;
}
