import { WeirError } from '#lib/errors';
import {
  digest,
  formatName,
  Types,
  type Expr,
  type GroupingSyntax,
  type Syntax,
  type SyntaxOf,
} from '#lib/expr';
import { requireWithin } from '../limits.js';
import { idsIn, idsOf, passed, refTo } from '../tree/expressions.js';
import type { Column, Projected, Relation } from '../tree/relation.js';
import { outerIdsOf, outputOf } from '../tree/traversal.js';
import { AGGREGATES } from './aggregate-functions.js';
import { Calls, idsInCall, Operands, type WrittenCall } from './calls.js';
import { Clause } from './clause.js';
import { requireComparable } from './comparable.js';
import { valueOf, type Context } from './context.js';
import { replacing } from './matching.js';
import type { Names } from './names.js';
import { withSteps, type Step } from './steps.js';

/** The most arguments of grouping_id(), whose result has a bit for each. */
const MOST_FLAGS = 63;

/** The rows after any grouping, and how to compute over them what was checked over the rows before it. */
export interface Grouped {
  readonly relation: Relation;
  rewritten(expr: Expr): Expr;
  withSteps(relation: Relation, steps: readonly Step[]): Relation;
}

/** The keys and the aggregates of one SELECT. */
export class Grouping {
  /** For the expressions of GROUP BY. */
  readonly keyClause: Clause;
  private readonly argumentClause: Clause;
  private readonly steps: Step[] = [];
  private readonly keys = new Map<string, Expr>();
  private readonly written: WrittenCall[] = [];
  private readonly calls: Calls;
  private readonly inputIds: ReadonlySet<string>;
  private readonly constants = new Map<string, Projected>();
  private sets: string[][] | undefined;

  constructor(
    private input: Relation,
    private readonly names: Names,
    private readonly context: Context,
  ) {
    const { steps } = this;
    this.keyClause = new Clause('GROUP BY', names, context, { steps });
    this.argumentClause = new Clause('another aggregate', names, context, { steps });
    this.calls = new Calls(context, (call) => this.written.push(call));
    this.inputIds = idsOf(outputOf(input));
  }

  groupBy(items: readonly GroupingSyntax[], keyOf: (syntax: Syntax) => Expr): void {
    const hasSets = items.some(({ kind }) => kind !== 'keys');
    const keysOf = (group: readonly Syntax[]): string[] =>
      group.map(keyOf).map((key) => this.addKey(hasSets ? this.madeColumn(key) : key));
    let sets: string[][] = [[]];
    for (const item of items) {
      // They fix the order of the bits of grouping_id().
      if (item.kind === 'sets') keysOf(item.listed ?? []);
      const more = setsOf(item, keysOf);
      requireWithin('groupingSets', sets.length * more.length);
      this.context.compilation.count('terms', sets.length * more.length * this.keys.size);
      sets = sets.flatMap((set) => more.map((other) => [...new Set([...set, ...other])]));
    }
    if (new Set(sets.flat()).size < this.keys.size)
      throw new WeirError('NOT_SUPPORTED', 'Each key before GROUPING SETS must be in one of the sets');
    if (hasSets) this.sets = sets;
    if (this.constants.size === 0) return;
    const values = [...outputOf(this.input).map(passed), ...this.constants.values()];
    this.input = { kind: 'project', input: this.input, values };
  }

  /** A constant key is NULL too in the sets that leave it out, so it becomes a column. */
  private madeColumn(key: Expr): Expr {
    if (idsIn(key).length === 0 && !this.constants.has(digest(key))) {
      const column = this.context.compilation.newColumn(key.type);
      this.constants.set(digest(key), { column, ...valueOf(key, 'of GROUP BY', this.context) });
    }
    return this.orKey(key);
  }

  /** The column of the constant key that an expression is, and otherwise the expression. */
  orKey(expr: Expr): Expr {
    const constant = this.constants.size > 0 ? this.constants.get(digest(expr)) : undefined;
    return constant ? refTo(constant.column) : expr;
  }

  /** GROUP BY ALL: each selected value that is made from the input's columns and constants alone. */
  groupByAll(selected: readonly Expr[]): void {
    for (const expr of selected) if (idsIn(expr).every((id) => this.inputIds.has(id))) this.addKey(expr);
  }

  get hasAggregates(): boolean {
    return this.written.length > 0;
  }

  isKey(expr: Expr): boolean {
    return this.keys.has(digest(expr));
  }

  aggregate(syntax: SyntaxOf<'call'>): Expr {
    const definition = AGGREGATES.get(syntax.name.toLowerCase());
    return definition ? this.calls.check(syntax, definition, this.argumentClause) : this.flags(syntax);
  }

  /** With `always`, the rows are one group even where there is no key and no aggregate. */
  finish(always: boolean): Grouped {
    const { input, context, written } = this;
    if (!always && this.keys.size + written.length === 0)
      return {
        relation: input,
        rewritten: (expr) => expr,
        withSteps: (relation, steps) => withSteps(relation, steps, context),
      };

    const prepared = withSteps(input, this.steps, context);
    const before = idsOf(outputOf(prepared));
    if (written.map(idsInCall).some((ids) => ids.length > 0 && !ids.some((id) => before.has(id))))
      throw new WeirError(
        'NOT_SUPPORTED',
        "An aggregate in a subquery must use a column of that subquery's own tables",
      );
    const operands = new Operands(prepared, context);
    const columns = new Map(
      [...this.keys].map(([key, expr]) => [
        key,
        operands.column(expr, context.isWritten ? this.nameOf(expr) : undefined),
      ]),
    );
    const distinct = (keys: Iterable<string>): Column[] => [
      ...new Map([...keys].map((key) => [columns.get(key)!.id, columns.get(key)!])).values(),
    ];
    const calls = written.map((call) =>
      call.name === 'grouping'
        ? { ...call, args: call.args.map((arg) => refTo(columns.get(digest(arg))!)) }
        : operands.call(call),
    );
    const keys = distinct(columns.keys());
    const keyIds = idsOf(keys);
    const requireGrouped = (ids: readonly string[]): void => {
      const loose = ids.find((id) => before.has(id) && !keyIds.has(id));
      if (loose !== undefined) throw this.notGrouped(loose);
    };
    const replace = replacing([...this.keys].map(([key, expr]) => ({ expr, column: columns.get(key)! })));
    const rewritten = (expr: Expr): Expr => {
      const result = replace(expr);
      requireGrouped(idsIn(result));
      return result;
    };
    return {
      relation: { kind: 'aggregate', input: operands.relation, keys, sets: this.sets?.map(distinct), calls },
      rewritten,
      withSteps(relation, steps) {
        for (const step of steps)
          if (step.kind === 'subquery') requireGrouped(outerIdsOf(step.query.relation));
        return withSteps(relation, steps, context, rewritten);
      },
    };
  }

  addKey(expr: Expr): string {
    const key = digest(requireComparable(expr, 'GROUP BY'));
    this.keys.set(key, expr);
    return key;
  }

  /** grouping() and grouping_id(). */
  private flags(syntax: SyntaxOf<'call'>): Expr {
    const name = syntax.name.toLowerCase();
    const refuse = (what: string): WeirError => new WeirError('INVALID_ARGUMENT', `${name} ${what}`);
    if (!this.sets) throw refuse('needs ROLLUP, CUBE or GROUPING SETS');
    if (name === 'grouping' && syntax.args.length !== 1) throw refuse('takes 1 argument');
    const args =
      syntax.args.length > 0
        ? syntax.args.map((arg) => this.orKey(this.keyClause.value(arg)))
        : [...this.keys.values()];
    if (!args.every((arg) => this.isKey(arg))) throw refuse('takes only keys of GROUP BY');
    if (args.length === 0 || args.length > MOST_FLAGS) throw refuse(`needs 1 to ${MOST_FLAGS} keys`);
    const call = {
      name: 'grouping',
      args,
      distinct: false,
      ignoreNulls: false,
      orderBy: [],
      label: name,
    } as const;
    const flags = this.calls.compute(call, Types.long);
    return name === 'grouping' ? { kind: 'cast', type: Types.byte, operand: flags } : flags;
  }

  private nameOf(expr: Expr): string {
    const [id] = idsIn(expr);
    this.names.searched(this.names.columns.length);
    return (
      this.names.columns.find((column) => column.expr && idsIn(column.expr)[0] === id)?.name ?? 'of GROUP BY'
    );
  }

  private notGrouped(id: string): WeirError {
    const name = formatName([this.nameOf(refTo({ id, type: Types.void }))]);
    return new WeirError(
      'INVALID_ARGUMENT',
      `The column ${name} is neither in GROUP BY nor inside an aggregate`,
      {
        suggestion: `Add it to GROUP BY, or write any_value(${name}).`,
      },
    );
  }
}

function setsOf(item: GroupingSyntax, keysOf: (group: readonly Syntax[]) => string[]): string[][] {
  if (item.kind === 'keys') return [keysOf(item.keys)];
  if (item.kind === 'sets') {
    const sets: string[][] = [];
    for (const inner of item.items) requireWithin('groupingSets', sets.push(...setsOf(inner, keysOf)));
    return sets;
  }
  const groups = item.groups.map(keysOf);
  const count = item.kind === 'rollup' ? groups.length + 1 : 2 ** groups.length;
  requireWithin('groupingSets', count);
  const isIn = (set: number, place: number): boolean =>
    item.kind === 'rollup' ? place < groups.length - set : (set & (1 << place)) === 0;
  return Array.from({ length: count }, (_, set) => groups.filter((_group, place) => isIn(set, place)).flat());
}
