import type { DataType, Value } from '../data-type.js';
import type { Expr, ExprOf } from '../expr.js';
import type { Dialect } from '../print/quoting.js';
import type { Arguments } from './arguments.js';

export type Call = ExprOf<'call'>;

/** The result's type, then the arguments with the types that the function takes. */
export type Signature = readonly [DataType, ...Expr[]];

/** SQL that needs no parentheses around it and cannot fail, from the SQL of the arguments. */
export type CallSql = (
  args: readonly [string, string, string, ...string[]],
  call: Call,
  dialect: Dialect,
) => string;

export interface SqlFunction {
  /** The least and the greatest number of arguments. */
  readonly arity: readonly [number, number];
  /** Made by Weir from other syntax; users cannot call it. */
  readonly internal?: true;
  /** Whether a NULL argument can give a result other than NULL. */
  readonly acceptsNull?: true;
  check(args: Arguments): Signature;
  /** Each function declares the values that its signature guarantees. */
  evaluate?(values: never, call: Call): Value;
  /** False where `evaluate` might not agree with DuckDB. */
  isCertain?(call: Call): boolean;
  /** How many times longer than the input the result can be, given the same of each argument. By default their maximum. */
  growth?(ofArguments: readonly number[], call: Call): number;
  /** A string is a function's name. Without an entry a dialect uses `portable` (not Spark), and then the same name. */
  readonly sql?: Partial<Record<Dialect | 'portable', string | CallSql>>;
}

/** A function that stands for another expression. */
export interface Shorthand {
  readonly arity: readonly [number, number];
  expand(args: Arguments): Expr;
}

export type FunctionTable = Readonly<Record<string, SqlFunction>>;

/** The value of an argument that the signature required to be a literal. */
export function constantAt<T extends string | bigint>(call: Call, index: number): T {
  return (call.args[index] as ExprOf<'literal'>).value as T;
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, n) => total + n, 0);
