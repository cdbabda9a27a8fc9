import { WeirError } from '#lib/errors';
import type { DataType, Scalar } from '../data-type.js';
import type { Expr, ExprOf } from '../expr.js';
import { castValue } from '../operators/cast.js';
import { cast, isNullLiteral, literal, typedCall } from '../tree/builders.js';
import {
  asDecimal,
  decimalType,
  isExact,
  isFloating,
  isIntegral,
  isNumeric,
  isScalar,
  isTemporal,
  MAX_PRECISION,
  sameType,
  scaleOf,
  typeName,
  Types,
} from '../type-rules.js';
import { compareScalars } from '../values/order.js';
import { parseNumber, parseScalar } from '../values/parse.js';

export const mismatch = (problem: string, suggestion?: string): WeirError =>
  new WeirError('TYPE_MISMATCH', problem, { suggestion });

const TIME_ORDER: readonly string[] = ['date', 'timestamp_ntz', 'timestamp'];

/** The narrowest type that holds values of both. */
export function commonType(a: DataType, b: DataType): DataType | undefined {
  if (sameType(a, b) || b.kind === 'void') return a;
  if (a.kind === 'void') return b;
  if (isTemporal(a) && isTemporal(b)) return TIME_ORDER.indexOf(a.kind) > TIME_ORDER.indexOf(b.kind) ? a : b;
  if (!isNumeric(a) || !isNumeric(b)) return undefined;
  if (isFloating(a) || isFloating(b)) return Types.double;
  const [x, y] = [asDecimal(a), asDecimal(b)];
  if (isIntegral(a) && isIntegral(b)) return x.precision > y.precision ? a : b;
  // The scale is always kept: a value that is too large becomes NULL, but two values never round to be equal.
  const scale = Math.max(x.scale, y.scale);
  return decimalType(
    Math.min(Math.max(x.precision - x.scale, y.precision - y.scale) + scale, MAX_PRECISION),
    scale,
  );
}

/** The same value in another numeric or temporal type, if that type has it. */
export function convertExactly(from: DataType, to: DataType, value: Scalar): Scalar | undefined {
  if (value === null || sameType(from, to)) return value;
  if (!commonType(from, to)) return undefined;
  if (isFloating(to)) {
    const double = castValue(from, Types.double, value) as number;
    return to.kind === 'double' || Object.is(Math.fround(double), double) ? double : undefined;
  }
  if (isFloating(from) && !(isIntegral(to) && Number.isSafeInteger(value))) return undefined;
  const converted = castValue(from, to, value);
  return converted !== null && compareScalars(from, castValue(to, from, converted), value) === 0
    ? converted
    : undefined;
}

/** A cast that is applied at once to a literal that converts exactly. */
export function coerce(expr: Expr, type: DataType): Expr {
  if (expr.kind !== 'literal' || sameType(expr.type, type)) return cast(expr, type);
  const value = convertExactly(expr.type, type, expr.value);
  return value === undefined ? cast(expr, type) : literal(type, value);
}

export const isText = (expr: Expr): expr is ExprOf<'literal'> & { value: string } =>
  expr.kind === 'literal' && typeof expr.value === 'string';

const EXAMPLES: Partial<Record<DataType['kind'], string>> = {
  date: "Write a date as '2024-01-31'.",
  timestamp: "Write a time as '2024-01-31 12:00:00'.",
  timestamp_ntz: "Write a time as '2024-01-31 12:00:00'.",
};

export function parseLiteral(type: DataType, text: string): Expr {
  const value = parseScalar(type, text);
  if (value !== undefined) return literal(type, value);
  const shown = text.length > 60 ? `${text.slice(0, 60)}…` : text;
  throw mismatch(`'${shown}' is not a valid ${typeName(type)}`, EXAMPLES[type.kind]);
}

/** Reads a string that meets a value of another type. A number is never rounded to fit an exact type. */
export function textAs(text: Expr, type: DataType): Expr {
  if (isText(text)) {
    const number = isExact(type) ? parseNumber(text.value) : undefined;
    return number ? literal(number.type, number.value) : parseLiteral(type, text.value);
  }
  if (type.kind !== 'decimal') return cast(text, type);
  return cast(
    typedCall('digits_within', Types.string, [text, literal(Types.integer, BigInt(scaleOf(type)))]),
    type,
  );
}

function commonTypeOf(exprs: readonly Expr[], where: string): DataType {
  return exprs.reduce((found: DataType, { type }) => {
    const common = commonType(found, type);
    if (common) return common;
    throw mismatch(
      `${where} cannot mix ${typeName(found)} and ${typeName(type)}`,
      'Convert one side with CAST.',
    );
  }, Types.void);
}

function withTextsRead(exprs: readonly Expr[], where: string): readonly Expr[] {
  const others = exprs.filter(({ type }) => type.kind !== 'string' && type.kind !== 'void');
  if (others.length === 0) return exprs;
  const common = commonTypeOf(others, where);
  if (!isScalar(common)) return exprs;
  // The type of a constant such as 5 says nothing about the size of the numbers in the text.
  const unsized = isExact(common) && others.every((expr) => expr.kind === 'literal');
  const wide = unsized ? (isIntegral(common) ? Types.long : Types.double) : common;
  return exprs.map((expr) => {
    if (expr.type.kind !== 'string') return expr;
    return isNullLiteral(expr) ? cast(expr, common) : textAs(expr, isText(expr) ? common : wide);
  });
}

/** Gives alternatives, such as the results of a CASE, one type. */
export function unify(exprs: readonly Expr[], where: string): Expr[] {
  const mixed = exprs.find((expr) => expr.type.kind === 'string' && expr.kind !== 'literal');
  // Reading a whole column as numbers is too lossy to do unasked where nothing is being compared.
  const read = mixed ? exprs : withTextsRead(exprs, where);
  const type = commonTypeOf(read, where);
  return read.map((expr) => coerce(expr, type));
}

/** Gives compared operands one type: that of the columns where every literal fits it, so that files can be skipped. */
export function unifyCompared(exprs: readonly Expr[], where: string): Expr[] {
  const nested = exprs.find((expr) => !isScalar(expr.type));
  if (nested)
    throw mismatch(
      `${where} cannot compare values of type ${typeName(nested.type)}`,
      'Compare their fields or elements.',
    );
  const read = withTextsRead(exprs, where);
  const wide = commonTypeOf(read, where);
  const narrow = commonTypeOf(
    read.filter((expr) => expr.kind !== 'literal'),
    where,
  );
  const fits = (expr: Expr): boolean =>
    expr.kind !== 'literal' || convertExactly(expr.type, narrow, expr.value) !== undefined;
  const type = narrow.kind !== 'void' && read.every(fits) ? narrow : wide;
  return read.map((expr) => coerce(expr, type.kind === 'void' ? Types.boolean : type));
}

/** The expression as a value for a column of this type, or undefined where it does not fit. */
export function assignTo(expr: Expr, type: DataType): Expr | undefined {
  if (sameType(expr.type, type) || expr.type.kind === 'void') return cast(expr, type);
  if (isText(expr)) {
    const number = isExact(type) ? parseNumber(expr.value) : undefined;
    if (number) return assignTo(literal(number.type, number.value), type);
    const value = parseScalar(type, expr.value);
    return value === undefined ? undefined : literal(type, value);
  }
  if (type.kind === 'void' || !commonType(expr.type, type)) return undefined;
  if (expr.kind !== 'literal') return cast(expr, type);
  const value = (isFloating(type) ? castValue : convertExactly)(expr.type, type, expr.value);
  return value === undefined || (value === null && expr.value !== null) ? undefined : literal(type, value);
}
