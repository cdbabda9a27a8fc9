import { WeirError } from '#lib/errors';
import type { DataType } from '../data-type.js';
import type { Expr } from '../expr.js';
import { canCast } from '../operators/cast.js';
import type { InlinedFunction, Syntax } from '../syntax.js';
import { cast, column, literal } from '../tree/builders.js';
import { fieldAt, isScalar, typeName, Types } from '../type-rules.js';
import { isBounded } from './bounds.js';
import { call, requireArity } from './call.js';
import { assignTo, mismatch } from './coercion.js';
import type { Scope } from './scope.js';

/** A parameter with the value that one call gives it. */
export interface Argument {
  readonly name: string;
  readonly expr: Expr;
}

/** Text is never read as another type unasked: what did not parse would be NULL, which a filter may let pass. */
function converted(expr: Expr, type: DataType, what: string): Expr {
  const isPrinted = type.kind === 'string' && isScalar(expr.type) && canCast(expr.type, type);
  const value = assignTo(expr, type) ?? (isPrinted ? cast(expr, type) : undefined);
  if (value) return value;
  throw mismatch(
    `${what} must be ${typeName(type)}, not ${typeName(expr.type)}`,
    `Wrap it in CAST(… AS ${typeName(type)}).`,
  );
}

/**
 * The value of a call. Arguments are checked where the call stands and the body among its parameters alone, so
 * neither can capture the other's names.
 */
export function inlineCall(
  { name, parameters, returns, body }: InlinedFunction,
  given: readonly Expr[],
  checkAmong: (syntax: Syntax, args: readonly Argument[]) => Expr,
): Expr {
  const required = parameters.filter((parameter) => !parameter.default).length;
  requireArity(name, [required, parameters.length], given.length);
  const args = parameters.map((parameter, place) => ({
    name: parameter.name,
    expr: converted(
      given[place] ?? checkAmong(parameter.default!, []),
      parameter.type,
      `The argument ${parameter.name} of ${name}`,
    ),
  }));
  const value = checkAmong(body, args);
  const result = returns ? converted(value, returns, `The result of ${name}`) : value;
  if (isBounded(result)) return result;
  throw new WeirError('LIMIT_EXCEEDED', `The expression is too large or too deep once ${name} is inlined`);
}

/** Names are parameters, with or without the function's name before them. */
export function scopeOfBody({ name }: InlinedFunction, args: readonly Argument[], around: Scope): Scope {
  const fields = args.map((arg) => ({ name: arg.name, type: arg.expr.type, nullable: true }));
  const { mappingTable } = around;
  return {
    fields,
    qualifiers: [[name]],
    resolveColumn(parts) {
      if (!fieldAt(fields, parts)) return undefined;
      const parameter = fieldAt(fields, parts.slice(0, 1))!;
      return parts.slice(1).reduce(fieldOf, args.find((arg) => arg.name === parameter.name)!.expr);
    },
    ...(mappingTable && { mappingTable }),
  };
}

/** A column's field stays a column, which has statistics and masks of its own. */
function fieldOf(struct: Expr, name: string): Expr {
  const field = call('.', [struct, literal(Types.string, name)]);
  return struct.kind === 'column' && field.kind === 'field'
    ? column([...struct.path, field.name], field.type)
    : field;
}
