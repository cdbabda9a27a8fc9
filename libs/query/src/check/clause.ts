import { WeirError } from '#lib/errors';
import {
  bind,
  check,
  checkPredicate,
  inlineCall,
  or,
  refuseAggregate,
  termsOf,
  walk,
  type Expr,
  type InlinedFunction,
  type Scope,
  type Syntax,
  type SyntaxOf,
} from '#lib/expr';
import { refTo } from '../tree/expressions.js';
import { AGGREGATES } from './aggregate-functions.js';
import type { Calls, ExpressionChecker } from './calls.js';
import { namesOf, type Context } from './context.js';
import { isExplode } from './explode.js';
import type { Names } from './names.js';
import type { Step } from './steps.js';
import { checkSubquery } from './subqueries.js';
import { WINDOW_FUNCTIONS } from './window-functions.js';
import { checkWindow, type NamedWindows } from './windows.js';

/** What a clause allows beyond scalar expressions and subqueries. */
export interface ClauseOptions {
  /** Tried for a name before the queries around this one are. Default: the columns of FROM. */
  readonly lookUp?: ((parts: readonly string[]) => Expr | undefined) | undefined;
  /** Gives the value of an aggregate, or of grouping(). */
  readonly aggregate?: ((syntax: SyntaxOf<'call'>) => Expr) | undefined;
  readonly windows?: { readonly named: NamedWindows; readonly calls: Calls } | undefined;
  /** Where its subqueries go, if other clauses share the list. */
  readonly steps?: Step[];
}

const invalid = (problem: string, suggestion?: string): WeirError =>
  new WeirError('INVALID_ARGUMENT', problem, { suggestion });

/** Checks the expressions of one clause with libs/expr, and takes out of them whatever is not scalar. */
export class Clause implements ExpressionChecker {
  readonly steps: Step[];
  private readonly scope: Scope = { fields: [], resolve: (syntax) => this.resolve(syntax) };

  constructor(
    /** As errors name it. */
    private readonly place: string,
    private readonly names: Names,
    private readonly context: Context,
    private readonly options: ClauseOptions = {},
  ) {
    this.steps = options.steps ?? [];
  }

  /** Bound to the reader, but not simplified. */
  value(syntax: Syntax): Expr {
    return this.bound(check(syntax, this.scope));
  }

  condition(syntax: Syntax): Expr {
    return this.bound(checkPredicate(syntax, this.scope));
  }

  private bound(expr: Expr): Expr {
    const { compilation } = this.context;
    compilation.count('terms', termsOf(expr));
    walk(expr, (node) => {
      const value = node.kind === 'literal' ? node.value : node.kind === 'like' ? node.pattern : null;
      if (typeof value === 'string' || value instanceof Uint8Array)
        compilation.count('constants', value.length);
    });
    return compilation.bindings ? bind(expr, compilation.bindings) : expr;
  }

  private resolve(syntax: Syntax): Expr | undefined {
    switch (syntax.kind) {
      case 'name':
        return this.column(syntax.parts);
      case 'call':
        return this.call(syntax);
      case 'subquery':
      case 'exists':
      case 'inSubquery': {
        const step = checkSubquery(syntax, (operand) => this.value(operand), {
          ...this.context,
          outer: this.names,
        });
        this.steps.push(step);
        return refTo(step.column);
      }
      case 'compare':
        return syntax.left.kind === 'tuple' && ['=', '<>', '<=>'].includes(syntax.operator)
          ? this.value(tuplesCompared(syntax.operator, syntax.left, syntax.right))
          : undefined;
      case 'in': {
        const { operand, list } = syntax;
        if (operand.kind !== 'tuple') return undefined;
        // One by one, so that each repetition of the left side counts against the limits at once.
        return or(...list.map((item) => this.value(tuplesCompared('=', operand, item))));
      }
      default:
        return undefined;
    }
  }

  private column(parts: readonly string[]): Expr {
    const { names, options } = this;
    const found =
      (options.lookUp ? options.lookUp(parts) : names.findOwn(parts)?.expr) ?? names.outer?.find(parts)?.expr;
    if (!found) throw names.unknown(parts);
    return found;
  }

  private call(syntax: SyntaxOf<'call'>): Expr | undefined {
    if (syntax.definition) return this.inlined(syntax, syntax.definition);
    const name = syntax.name.toLowerCase();
    if (syntax.over) return this.window(syntax, syntax.over);
    if (WINDOW_FUNCTIONS.has(name)) throw invalid(`${name} needs OVER (ORDER BY …)`);
    if (isExplode(syntax))
      throw invalid(`${name} can stand only in FROM, or as a whole item of the select list`);
    if (!AGGREGATES.has(name) && name !== 'grouping' && name !== 'grouping_id') return undefined;
    if (this.options.aggregate) return this.options.aggregate(syntax);
    throw invalid(
      `An aggregate is not allowed in ${this.place}`,
      this.place === 'WHERE' ? 'Use HAVING.' : undefined,
    );
  }

  /** The body's subqueries become steps of this clause, and see only the function's parameters. */
  private inlined(syntax: SyntaxOf<'call'>, definition: InlinedFunction): Expr {
    refuseAggregate(syntax);
    const context = { ...this.context, outer: undefined };
    const given = syntax.args.map((arg) => check(arg, this.scope));
    return inlineCall(definition, given, (part, args) => {
      const names = namesOf(
        args.map((arg) => ({ ...arg, table: [definition.name] })),
        context,
      );
      return check(part, new Clause('a function', names, context, { steps: this.steps }).scope);
    });
  }

  private window(syntax: SyntaxOf<'call'>, written: NonNullable<SyntaxOf<'call'>['over']>): Expr {
    const { windows } = this.options;
    const name = syntax.name.toLowerCase();
    if (!windows)
      throw invalid(`A window function is not allowed in ${this.place}`, 'Use QUALIFY, or a subquery.');
    const definition = WINDOW_FUNCTIONS.get(name) ?? AGGREGATES.get(name);
    if (!definition) throw new WeirError('UNKNOWN_FUNCTION', `There is no window function ${syntax.name}`);
    const inner = new Clause('a window function', this.names, this.context, {
      ...this.options,
      steps: this.steps,
      windows: undefined,
    });
    if (written.base !== undefined) this.names.searched(windows.named.length ** 2);
    const over = checkWindow(written, windows.named, (key) => inner.value(key));
    if (WINDOW_FUNCTIONS.has(name) && over.orderBy.length === 0)
      throw invalid(`${name} needs ORDER BY in its window`);
    if ((WINDOW_FUNCTIONS.has(name) || definition.skipsNulls) && (syntax.distinct ?? syntax.filter))
      throw invalid(`With OVER, ${name} takes no DISTINCT or FILTER`);
    return windows.calls.check(syntax, definition, inner, over);
  }
}

/** Spark compares tuples as structs, in which NULL equals NULL. */
function tuplesCompared(
  operator: SyntaxOf<'compare'>['operator'],
  left: SyntaxOf<'tuple'>,
  right: Syntax,
): Syntax {
  if (right.kind !== 'tuple' || right.operands.length !== left.operands.length)
    throw new WeirError(
      'TYPE_MISMATCH',
      `A tuple of ${left.operands.length} values can be compared only with another such`,
    );
  const same: Syntax = {
    kind: 'and',
    operands: left.operands.map((value, i) => ({
      kind: 'compare',
      operator: '<=>',
      left: value,
      right: right.operands[i]!,
    })),
  };
  return operator === '<>' ? { kind: 'not', operand: same } : same;
}
