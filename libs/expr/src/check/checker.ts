import { unreachable, WeirError } from '#lib/errors';
import type { Expr } from '../expr.js';
import { Arguments } from '../functions/arguments.js';
import { canCast } from '../operators/cast.js';
import type { Syntax, SyntaxOf } from '../syntax.js';
import { COLUMN_FINDERS } from '../tag-predicate.js';
import { and, caseWhen, cast, isNull, junction, literal, node, not, nullOf } from '../tree/builders.js';
import { typeName, Types } from '../type-rules.js';
import { assertBounded, assertShallow } from './bounds.js';
import { call } from './call.js';
import { mismatch, unify, unifyCompared } from './coercion.js';
import { inlineCall, scopeOfBody } from './inlining.js';
import { checkLike } from './like.js';
import { lookupSyntaxOf, refuseAggregate } from './lookup-syntax.js';
import { addInterval, checkArithmetic, checkComparison, negated } from './operators.js';
import { at } from './positions.js';
import { findColumn, unknownColumn, type Scope } from './scope.js';
import { Subqueries } from './subquery.js';

/** Resolves names, infers types and makes every conversion explicit. */
export function check(syntax: Syntax, scope: Scope): Expr {
  assertShallow(syntax);
  return new Checker(scope).check(syntax);
}

export function checkPredicate(syntax: Syntax, scope: Scope): Expr {
  assertShallow(syntax);
  return new Checker(scope).condition(syntax, 'A condition');
}

class Checker {
  private readonly subqueries: Subqueries;

  constructor(private readonly scope: Scope) {
    this.subqueries = new Subqueries(scope, (side) => new Checker(side));
  }

  check(syntax: Syntax): Expr {
    return at(syntax, () => {
      const expr = this.scope.resolve?.(syntax) ?? this.build(syntax);
      assertBounded(expr);
      return expr;
    });
  }

  condition(syntax: Syntax, where: string): Expr {
    const expr = this.check(syntax);
    if (expr.type.kind === 'boolean' || expr.type.kind === 'void') return cast(expr, Types.boolean);
    throw new WeirError('TYPE_MISMATCH', `${where} must be BOOLEAN, not ${typeName(expr.type)}`, {
      position: syntax.position,
      suggestion: 'Compare the value with something.',
    });
  }

  private build(syntax: Syntax): Expr {
    switch (syntax.kind) {
      case 'literal':
        return literal(syntax.type, syntax.value);
      case 'interval':
        throw mismatch('An INTERVAL can only be added to a date or a timestamp, or subtracted from one');
      case 'name': {
        const found = findColumn(this.scope, syntax.parts);
        if (!found) throw unknownColumn([this.scope], syntax.parts);
        return found;
      }
      case 'and':
      case 'or': {
        const where = `An operand of ${syntax.kind.toUpperCase()}`;
        return junction(
          syntax.kind,
          syntax.operands.map((operand) => this.condition(operand, where)),
        );
      }
      case 'not':
        return not(this.condition(syntax.operand, 'The operand of NOT'));
      case 'negate':
        return negated(this.check(syntax.operand));
      case 'isNull':
        return isNull(this.check(syntax.operand));
      case 'compare':
        return checkComparison(syntax.operator, this.check(syntax.left), this.check(syntax.right));
      case 'arithmetic':
        return this.arithmetic(syntax);
      case 'between': {
        const operand = this.check(syntax.operand);
        return and(
          checkComparison('>=', operand, this.check(syntax.low)),
          checkComparison('<=', operand, this.check(syntax.high)),
        );
      }
      case 'in': {
        const [operand, ...list] = unifyCompared(
          [syntax.operand, ...syntax.list].map((item) => this.check(item)),
          'IN',
        );
        return node({ kind: 'in', type: Types.boolean, operand: operand!, list });
      }
      case 'like':
        return checkLike(
          this.check(syntax.operand),
          this.check(syntax.pattern),
          syntax.escape,
          syntax.ignoreCase,
        );
      case 'case':
        return this.case(syntax);
      case 'cast': {
        const operand = this.check(syntax.operand);
        if (!canCast(operand.type, syntax.type))
          throw mismatch(`${typeName(operand.type)} cannot be cast to ${typeName(syntax.type)}`);
        const result = cast(operand, syntax.type);
        return syntax.lenient && result !== operand && result.kind === 'cast'
          ? node({ ...result, lenient: true })
          : result;
      }
      case 'call': {
        refuseAggregate(syntax);
        const name = syntax.name.toLowerCase();
        if (COLUMN_FINDERS.includes(name) && !this.scope.columnTagged)
          throw new WeirError('NOT_SUPPORTED', `${name}() is allowed only in a policy`);
        const args = syntax.args.map((arg) => this.check(arg));
        const { definition } = syntax;
        if (definition)
          return inlineCall(definition, args, (part, given) =>
            new Checker(scopeOfBody(definition, given, this.scope)).check(part),
          );
        return name === 'column_tagged' ? this.columnTagged(args) : call(syntax.name, args);
      }
      case 'inSubquery':
        return this.subqueries.check(lookupSyntaxOf(syntax), this.check(syntax.operand));
      case 'exists':
        return this.subqueries.check(lookupSyntaxOf(syntax), undefined);
      case 'subquery':
        throw new WeirError('NOT_SUPPORTED', 'A subquery can stand here only after IN or EXISTS', {
          suggestion:
            'For count(*) > 0, write EXISTS (SELECT …). For x = (SELECT …), write x IN (SELECT …). Without FROM, leave out SELECT.',
        });
      case 'tuple':
        throw new WeirError('NOT_SUPPORTED', 'Tuples are not supported here', {
          suggestion: 'Compare each value, or use EXISTS.',
        });
      case 'lambda':
        throw new WeirError('NOT_SUPPORTED', 'Lambda functions are not supported');
      case 'star':
        throw new WeirError('NOT_SUPPORTED', 'Only count takes * as its argument');
      default:
        return unreachable(syntax);
    }
  }

  private arithmetic({ operator, left, right }: SyntaxOf<'arithmetic'>): Expr {
    if (right.kind === 'interval' && (operator === '+' || operator === '-')) {
      const sign = operator === '+' ? 1n : -1n;
      return addInterval(this.check(left), sign * right.months, sign * right.microseconds);
    }
    if (left.kind === 'interval' && operator === '+')
      return addInterval(this.check(right), left.months, left.microseconds);
    return checkArithmetic(operator, this.check(left), this.check(right));
  }

  private case(syntax: SyntaxOf<'case'>): Expr {
    const operand = syntax.operand && this.check(syntax.operand);
    const conditions = syntax.branches.map(({ when }) =>
      operand
        ? at(when, () => checkComparison('=', operand, this.check(when)))
        : this.condition(when, 'The condition after WHEN'),
    );
    const otherwise = syntax.otherwise ? this.check(syntax.otherwise) : nullOf(Types.void);
    const results = unify([...syntax.branches.map(({ result }) => this.check(result)), otherwise], 'CASE');
    return caseWhen(
      conditions.map((when, i) => ({ when, result: results[i]! })),
      results.at(-1)!,
    );
  }

  private columnTagged(given: readonly Expr[]): Expr {
    if (given.length < 1 || given.length > 2) {
      throw new WeirError('INVALID_ARGUMENT', `column_tagged takes 1 to 2 arguments, not ${given.length}`);
    }
    const args = new Arguments('column_tagged', given);
    return this.scope.columnTagged!(args.constantText(0), args.has(1) ? args.constantText(1) : undefined);
  }
}
