import { WeirError } from '#lib/errors';
import {
  and,
  Arguments,
  digest,
  requireArity,
  simplify,
  simplifyPredicate,
  type Expr,
  type Syntax,
  type SyntaxOf,
} from '#lib/expr';
import { idOf, idsIn, idsOf, passed, refTo } from '../tree/expressions.js';
import type { Call, Column, Projected, Relation, SortKey, Window } from '../tree/relation.js';
import { argumentsOf, arrangingOf, outputOf } from '../tree/traversal.js';
import type { Compute, RowsFunction } from './aggregate-functions.js';
import { columnNameOf } from './column-name.js';
import { requireComparable } from './comparable.js';
import { valueOf, type Context } from './context.js';
import { sortKeysOf } from './windows.js';

/** A call whose expressions are still whole. `label` names it where a write refuses an argument. */
export type WrittenCall = Call & { readonly label: string };

export interface ExpressionChecker {
  value(syntax: Syntax): Expr;
  condition(syntax: Syntax): Expr;
}

/** The aggregates, or the window functions, of one SELECT. One that is written twice is computed once. */
export class Calls {
  private readonly known = new Map<string, Column>();

  constructor(
    private readonly context: Context,
    private readonly add: (call: WrittenCall) => void,
  ) {}

  /** The function's result, over the columns of the calls that it needs. */
  check(syntax: SyntaxOf<'call'>, definition: RowsFunction, checker: ExpressionChecker, over?: Window): Expr {
    const name = syntax.name.toLowerCase();
    const refuse = (what: string): WeirError => new WeirError('INVALID_ARGUMENT', `${name} ${what}`);
    if (syntax.ignoreNulls !== undefined && !definition.skipsNulls)
      throw refuse('takes no IGNORE NULLS or RESPECT NULLS');
    if (syntax.withinGroup && !definition.withinGroup) throw refuse('takes no WITHIN GROUP');
    const orderBy = sortKeysOf(syntax.withinGroup ?? [], (key) => checker.value(key));
    const isOfOrder = definition.withinGroup === 'argument';
    if (isOfOrder && orderBy.length !== 1) throw refuse('needs WITHIN GROUP (ORDER BY …) with one key');
    if (name === 'count' && syntax.args.length === 0) throw refuse('needs an argument, such as *');

    const given = (countsRows(syntax) ? [] : syntax.args).map((arg) => checker.value(arg));
    // A function can ask for a constant, such as 1 / 2, only once it is folded.
    const folded = given.map((arg, index) => (index > 0 && idsIn(arg).length === 0 ? simplify(arg) : arg));
    const args = isOfOrder ? [orderBy[0]!.expr, ...folded] : folded;
    requireArity(name, definition.arity, args.length);
    if (syntax.distinct) for (const arg of args) requireComparable(arg, 'DISTINCT');
    const written = {
      distinct: syntax.distinct ?? false,
      ignoreNulls: syntax.ignoreNulls ?? false,
      filter: syntax.filter && checker.condition(syntax.filter),
      orderBy,
      over,
      label: columnNameOf(syntax),
    };
    const compute: Compute = (computed, type, operands, options) =>
      this.compute({ ...written, ...options, name: computed, args: operands }, type);
    return definition.build(new Arguments(name, args), compute, this.context.isWritten);
  }

  compute(call: Omit<WrittenCall, 'column'>, type: Column['type']): Expr {
    const { label: _, ...meaning } = call;
    const key = JSON.stringify(meaning, (name, value: unknown) =>
      name !== '' && value instanceof Object && 'type' in value ? digest(value as Expr) : value,
    );
    if (!this.known.has(key)) {
      const column = this.context.compilation.newColumn(type);
      this.known.set(key, column);
      this.add({ ...call, column });
    }
    return refTo(this.known.get(key)!);
  }
}

function countsRows({ name, args, distinct }: SyntaxOf<'call'>): boolean {
  const [only, second] = args;
  if (name.toLowerCase() !== 'count' || distinct || second) return false;
  return only?.kind === 'star' ? !only.qualifier : only?.kind === 'literal' && only.value !== null;
}

export function mapCall<T extends Call>(call: T, map: (expr: Expr) => Expr): T {
  const { args, filter, orderBy, over } = call;
  const keys = (all: readonly SortKey[]): SortKey[] => all.map((key) => ({ ...key, expr: map(key.expr) }));
  return {
    ...call,
    args: args.map(map),
    filter: filter && map(filter),
    orderBy: keys(orderBy),
    over: over && { ...over, partitionBy: over.partitionBy.map(map), orderBy: keys(over.orderBy) },
  };
}

export const idsInCall = (call: Call): string[] =>
  [...argumentsOf(call), ...arrangingOf(call)].flatMap(idsIn);

/** A projection under an aggregate or a window, which then reads only columns and constants. */
export class Operands {
  private readonly computed = new Map<string, Projected>();
  private readonly own: ReadonlySet<string>;

  constructor(
    private readonly input: Relation,
    private readonly context: Context,
  ) {
    this.own = idsOf(outputOf(input));
  }

  /** With `label`, the value goes into the result, on the rows where `only` is TRUE. */
  column(written: Expr, label?: string, only?: Expr): Column {
    const value = label === undefined ? { expr: simplify(written) } : valueOf(written, label, this.context);
    const id = idOf(value.expr);
    if (id !== undefined && this.own.has(id) && !value.failure) return { id, type: written.type };
    const failure =
      value.failure && only
        ? { ...value.failure, when: and(simplifyPredicate(only), value.failure.when) }
        : value.failure;
    const key = digest(value.expr) + (failure ? digest(failure.when) : '');
    if (!this.computed.has(key))
      this.computed.set(key, {
        expr: value.expr,
        failure,
        column: this.context.compilation.newColumn(written.type),
      });
    return this.computed.get(key)!.column;
  }

  call({ label, ...call }: WrittenCall): Call {
    const args = call.args.map((arg) => {
      const constant = idsIn(arg).length === 0 ? valueOf(arg, label, this.context) : undefined;
      return constant && !constant.failure ? constant.expr : refTo(this.column(arg, label, call.filter));
    });
    return { ...mapCall({ ...call, args: [] }, (expr) => refTo(this.column(expr))), args };
  }

  get relation(): Relation {
    const { input, computed } = this;
    if (computed.size === 0) return input;
    this.context.compilation.count('terms', this.own.size);
    return { kind: 'project', input, values: [...outputOf(input).map(passed), ...computed.values()] };
  }
}
