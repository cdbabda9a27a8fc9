import type { DataType, Scalar } from '../data-type.js';
import type { ExprOf } from '../expr.js';
import type { ArithmeticOperator } from '../syntax.js';
import { asDecimal, decimalType, MAX_PRECISION, scaleOf, type DecimalType } from '../type-rules.js';
import { fitted, pow10, rescale, roundDivide } from '../values/exact.js';

export type Arithmetic = ExprOf<'arithmetic'>;

const SCALE_KEPT = 6;

/** Spark's rule: the exact result's type, with fractional digits given up where it has more than 38. */
export function decimalResult(operator: ArithmeticOperator, a: DecimalType, b: DecimalType): DecimalType {
  const [whole, scale] = exactDigits(operator, a, b);
  if (whole + scale <= MAX_PRECISION) return decimalType(Math.max(whole + scale, 1), scale);
  return decimalType(MAX_PRECISION, Math.max(MAX_PRECISION - whole, Math.min(scale, SCALE_KEPT)));
}

function exactDigits(operator: ArithmeticOperator, a: DecimalType, b: DecimalType): [number, number] {
  const [wholeA, wholeB] = [a.precision - a.scale, b.precision - b.scale];
  switch (operator) {
    case '+':
    case '-':
      return [Math.max(wholeA, wholeB) + 1, Math.max(a.scale, b.scale)];
    case '*':
      return [wholeA + wholeB + 1, a.scale + b.scale];
    case '/':
      return [wholeA + b.scale, Math.max(SCALE_KEPT, a.scale + b.precision + 1)];
    case '%':
      return [Math.min(wholeA, wholeB), Math.max(a.scale, b.scale)];
  }
}

/** The type in which decimals are added, subtracted and reduced modulo each other. */
export function alignedType({ left, right }: Arithmetic): DecimalType {
  const [whole, scale] = exactDigits('+', asDecimal(left.type), asDecimal(right.type));
  return decimalType(Math.min(whole + scale, MAX_PRECISION), scale);
}

/** The power of ten that takes the unscaled product or quotient to the result's scale. */
export function shiftOf({ operator, left, right, type }: Arithmetic): number {
  return scaleOf(type) - scaleOf(left.type) + (operator === '/' ? 1 : -1) * scaleOf(right.type);
}

/** False where a decimal product or quotient can outgrow 128 bits on its way, and is then approximated. */
export function isArithmeticCertain(expr: Arithmetic): boolean {
  if (expr.type.kind !== 'decimal' || (expr.operator !== '*' && expr.operator !== '/')) return true;
  const factor = expr.operator === '*' ? asDecimal(expr.right.type).precision : 0;
  return asDecimal(expr.left.type).precision + factor + Math.max(shiftOf(expr) + 1, 0) <= MAX_PRECISION;
}

export function calculate(expr: Arithmetic, a: Scalar, b: Scalar): Scalar {
  const { operator, type } = expr;
  if (a === null || b === null) return null;
  if ((operator === '/' || operator === '%') && (b === 0 || b === 0n)) return null;
  if (typeof a === 'number') return floating(operator, type, a, b as number);
  if (type.kind === 'decimal') return decimal(expr, a as bigint, b as bigint);
  return fitted(type, exact(operator, a as bigint, b as bigint));
}

function floating(operator: ArithmeticOperator, type: DataType, a: number, b: number): number {
  const result = { '+': a + b, '-': a - b, '*': a * b, '/': a / b, '%': a % b }[operator];
  return type.kind === 'float' ? Math.fround(result) : result;
}

function exact(operator: ArithmeticOperator, a: bigint, b: bigint): bigint {
  if (operator === '+') return a + b;
  if (operator === '-') return a - b;
  return operator === '*' ? a * b : a % b;
}

function decimal(expr: Arithmetic, a: bigint, b: bigint): bigint | null {
  const { operator, left, right, type } = expr;
  if (operator === '*' || operator === '/') {
    const shift = shiftOf(expr);
    const [dividend, divisor] = operator === '*' ? [a * b, 1n] : [a, b];
    return fitted(
      type,
      roundDivide(dividend * pow10(Math.max(shift, 0)), divisor * pow10(Math.max(-shift, 0))),
    );
  }
  const aligned = alignedType(expr);
  const x = fitted(aligned, rescale(a, scaleOf(left.type), aligned.scale));
  const y = fitted(aligned, rescale(b, scaleOf(right.type), aligned.scale));
  const result = x === null || y === null ? null : fitted(aligned, exact(operator, x, y));
  return result === null ? null : fitted(type, rescale(result, aligned.scale, scaleOf(type)));
}
