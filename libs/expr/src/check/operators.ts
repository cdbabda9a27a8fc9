import type { Expr } from '../expr.js';
import { Arguments, integerOf } from '../functions/arguments.js';
import { FUNCTIONS } from '../functions/catalogue.js';
import { decimalResult } from '../operators/arithmetic.js';
import type { ArithmeticOperator, ComparisonOperator } from '../syntax.js';
import { cast, compare, literal, node, typedCall } from '../tree/builders.js';
import {
  asDecimal,
  decimalType,
  isExact,
  isInstant,
  isIntegral,
  isNumeric,
  isTemporal,
  typeName,
  Types,
} from '../type-rules.js';
import { MICROS_PER_DAY } from '../values/calendar.js';
import { magnitude } from '../values/exact.js';
import { parseNumber } from '../values/parse.js';
import { coerce, commonType, isText, mismatch, parseLiteral, unifyCompared } from './coercion.js';

/** A call of a function in the catalogue. Errors name the function as `written`. */
export function builtIn(name: string, args: readonly Expr[], written = name): Expr {
  const [type, ...coerced] = FUNCTIONS.get(name)!.check(new Arguments(written, args));
  return typedCall(name, type, coerced);
}

export function checkComparison(operator: ComparisonOperator, left: Expr, right: Expr): Expr {
  const [a, b] = unifyCompared([left, right], `The operator ${operator}`);
  return compare(operator, a!, b!);
}

export function checkArithmetic(operator: ArithmeticOperator, left: Expr, right: Expr): Expr {
  const isDays = (expr: Expr): boolean => isIntegral(expr.type) || expr.type.kind === 'void';
  if (left.type.kind === 'date' && isDays(right) && (operator === '+' || operator === '-')) {
    return builtIn('date_add', [left, operator === '+' ? right : negated(coerce(right, Types.long))]);
  }
  if (right.type.kind === 'date' && isDays(left) && operator === '+')
    return builtIn('date_add', [right, left]);

  const [a, b] = [asNumber(left, right), asNumber(right, left)];
  if (!isNumeric(a.type) || !isNumeric(b.type)) {
    const suggestion = [a, b].some(({ type }) => isTemporal(type))
      ? 'Use an INTERVAL, or datediff(end, start).'
      : undefined;
    throw mismatch(
      `The operator ${operator} cannot take ${typeName(left.type)} and ${typeName(right.type)}`,
      suggestion,
    );
  }
  const common = commonType(a.type, b.type)!;
  if (common.kind === 'decimal') {
    const [x, y] = [asDecimalOperand(a), asDecimalOperand(b)];
    const type = decimalResult(operator, asDecimal(x.type), asDecimal(y.type));
    return node({ kind: 'arithmetic', type, operator, left: x, right: y });
  }
  const type = operator === '/' ? Types.double : common;
  return node({ kind: 'arithmetic', type, operator, left: coerce(a, type), right: coerce(b, type) });
}

function asNumber(operand: Expr, other: Expr): Expr {
  if (operand.type.kind === 'void') return cast(operand, isNumeric(other.type) ? other.type : Types.double);
  if (operand.type.kind !== 'string') return operand;
  if (!isNumeric(other.type) && other.type.kind !== 'void') return operand;
  if (!isText(operand)) return cast(operand, isIntegral(other.type) ? Types.long : Types.double);
  const number = parseNumber(operand.value);
  return number ? literal(number.type, number.value) : parseLiteral(Types.double, operand.value);
}

/** An integer literal takes only the digits that it needs, which leaves the result more of its scale. */
function asDecimalOperand(expr: Expr): Expr {
  if (expr.kind !== 'literal' || !isIntegral(expr.type) || expr.value === null)
    return cast(expr, asDecimal(expr.type));
  return literal(decimalType(String(magnitude(expr.value as bigint)).length, 0), expr.value);
}

export function negated(expr: Expr): Expr {
  const result = builtIn('negative', [expr], 'the operator -');
  const foldable =
    expr.kind === 'literal' && isExact(expr.type) && typeof expr.value === 'bigint' && expr.value >= 0n;
  return foldable ? literal(expr.type, -(expr.value as bigint)) : result;
}

/** A date stays a date where the interval is whole days or months. */
export function addInterval(operand: Expr, months: bigint, micros: bigint): Expr {
  const time = isText(operand) ? parseLiteral(Types.timestamp, operand.value) : operand;
  if (time.type.kind === 'date' && micros % MICROS_PER_DAY === 0n) {
    const moved = months === 0n ? time : builtIn('add_months', [time, integerOf(months)]);
    return micros === 0n ? moved : builtIn('date_add', [moved, integerOf(micros / MICROS_PER_DAY)]);
  }
  if (!isTemporal(time.type) && time.type.kind !== 'string' && time.type.kind !== 'void') {
    throw mismatch(`An INTERVAL can be added to a DATE or a TIMESTAMP, not to ${typeName(time.type)}`);
  }
  const moved = builtIn('add_interval', [time, integerOf(months), literal(Types.long, micros)]);
  return cast(moved, isInstant(time.type) ? time.type : Types.timestamp);
}
