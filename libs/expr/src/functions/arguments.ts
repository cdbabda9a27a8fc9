import { WeirError } from '#lib/errors';
import { coerce, isText, mismatch, parseLiteral } from '../check/coercion.js';
import type { DataType } from '../data-type.js';
import type { Expr } from '../expr.js';
import { cast, literal } from '../tree/builders.js';
import { isIntegral, isNumeric, isScalar, isTemporal, typeName, Types } from '../type-rules.js';

/** The arguments of one call, each readable as the type that the function wants. */
export class Arguments {
  constructor(
    readonly name: string,
    readonly all: readonly Expr[],
  ) {}

  has(index: number): boolean {
    return index < this.all.length;
  }

  any(index: number): Expr {
    return this.all[index]!;
  }

  boolean(index: number): Expr {
    return this.as(index, Types.boolean, (type) => type.kind === 'boolean');
  }

  text(index: number): Expr {
    return this.as(index, Types.string, isScalar);
  }

  texts(): Expr[] {
    return this.all.map((_, index) => this.text(index));
  }

  integer(index: number): Expr {
    return this.as(index, Types.integer, (type) => isIntegral(type) || type.kind === 'string');
  }

  double(index: number): Expr {
    return this.as(index, Types.double, (type) => isNumeric(type) || type.kind === 'string');
  }

  /** A number of any type. */
  number(index: number): Expr {
    return isNumeric(this.any(index).type) ? this.any(index) : this.double(index);
  }

  date(index: number): Expr {
    const { type } = this.any(index);
    return this.as(index, Types.date, () => isTemporal(type) || type.kind === 'string');
  }

  /** The time on a clock in UTC. */
  clock(index: number): Expr {
    const given = this.any(index).type;
    const zoned = given.kind === 'string' ? this.as(index, Types.timestamp, () => true) : this.any(index);
    if (!isTemporal(zoned.type) && given.kind !== 'void') throw this.wrong(index, 'a TIMESTAMP');
    return coerce(zoned, Types.timestampNtz);
  }

  constantText(index: number): string {
    const arg = this.any(index);
    if (!isText(arg)) throw this.invalid(index, 'a constant string');
    return arg.value;
  }

  constantInteger(index: number, least: number, greatest: number): number {
    const arg = this.any(index);
    const value =
      arg.kind === 'literal' && isIntegral(arg.type) && arg.value !== null ? Number(arg.value) : NaN;
    if (!(value >= least && value <= greatest))
      throw this.invalid(index, `a constant integer from ${least} to ${greatest}`);
    return value;
  }

  wrong(index: number, wanted: string): WeirError {
    return mismatch(
      `Argument ${index + 1} of ${this.name} must be ${wanted}, not ${typeName(this.any(index).type)}`,
    );
  }

  invalid(index: number, wanted: string, suggestion?: string): WeirError {
    return new WeirError('INVALID_ARGUMENT', `Argument ${index + 1} of ${this.name} must be ${wanted}`, {
      suggestion,
    });
  }

  private as(index: number, type: DataType, accepts: (given: DataType) => boolean): Expr {
    const arg = this.any(index);
    if (arg.type.kind === 'void') return cast(arg, type);
    if (!accepts(arg.type)) throw this.wrong(index, typeName(type));
    return isText(arg) ? parseLiteral(type, arg.value) : coerce(arg, type);
  }
}

export const integerOf = (value: number | bigint): Expr => literal(Types.integer, BigInt(value));
export const textOf = (value: string): Expr => literal(Types.string, value);
