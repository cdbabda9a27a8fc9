import { WeirError } from '#lib/errors';
import {
  isIntegral,
  isNumeric,
  literal,
  simplify,
  typeName,
  Types,
  type DataType,
  type Expr,
  type Frame,
  type FrameBound,
  type SelectSyntax,
  type Syntax,
  type WindowSyntax,
} from '#lib/expr';
import type { SortKey, Window } from '../tree/relation.js';
import { requireComparable } from './comparable.js';
import { sameName } from './names.js';

export type NamedWindows = NonNullable<SelectSyntax['windows']>;
type Check = (syntax: Syntax) => Expr;

const MICROS_PER_DAY = 86_400_000_000n;
const invalid = (problem: string): WeirError => new WeirError('INVALID_ARGUMENT', problem);

export function sortKeysOf(keys: WindowSyntax['orderBy'], check: Check): SortKey[] {
  return keys.map(({ expression, ...order }) => ({
    ...order,
    expr: requireComparable(check(expression), 'ORDER BY'),
  }));
}

export function checkWindow(written: WindowSyntax, named: NamedWindows, check: Check): Window {
  const window = withBase(written, named);
  const orderBy = sortKeysOf(window.orderBy, check);
  return {
    partitionBy: window.partitionBy.map((key) => requireComparable(check(key), 'PARTITION BY')),
    orderBy,
    frame: window.frame && checkFrame(window.frame, orderBy, check),
  };
}

function withBase(written: WindowSyntax, named: NamedWindows): WindowSyntax {
  let window = written;
  for (let steps = 0; window.base !== undefined; steps++) {
    const { base: name, partitionBy, orderBy, frame } = window;
    const [base, second] = named.filter((each) => sameName(each.name, name)).map((each) => each.window);
    if (!base || second) throw invalid(`The WINDOW clause must define ${name} once`);
    if (steps === Math.min(named.length, 100))
      throw invalid(`The window ${name} rests on itself, or on too many others`);
    if (partitionBy.length > 0 || (orderBy.length > 0 && base.orderBy.length > 0) || (frame && base.frame))
      throw invalid(`A window can add to ${name} only an ORDER BY or a frame that it lacks`);
    window = { ...base, orderBy: [...base.orderBy, ...orderBy], frame: frame ?? base.frame };
  }
  return window;
}

function checkFrame(
  { unit, start, end }: Frame<Syntax>,
  orderBy: readonly SortKey[],
  check: Check,
): Frame<Expr> {
  const sides = ['preceding', 'current', 'following'];
  const isUnbounded = ({ side, offset }: FrameBound<Syntax>, at: string): boolean => side === at && !offset;
  if (
    sides.indexOf(start.side) > sides.indexOf(end.side) ||
    isUnbounded(start, 'following') ||
    isUnbounded(end, 'preceding')
  )
    throw invalid('A frame cannot start after its end');
  const bound = ({ side, offset }: FrameBound<Syntax>): FrameBound<Expr> => {
    if (!offset) return { side };
    if (unit === 'range' && orderBy.length !== 1)
      throw invalid('RANGE with an offset needs exactly one key in ORDER BY');
    return {
      side,
      offset: unit === 'rows' ? amount(check(offset), true) : distance(offset, orderBy[0]!.expr.type, check),
    };
  };
  return { unit, start: bound(start), end: bound(end) };
}

function amount(written: Expr, isWhole: boolean): Expr {
  const expr = simplify(written);
  const fits =
    expr.kind === 'literal' && expr.value !== null && (isWhole ? isIntegral : isNumeric)(expr.type);
  if (fits && Number(expr.value) >= 0 && Number(expr.value) < (isWhole ? 2 ** 62 : Infinity)) return expr;
  throw invalid(
    `The offset of a frame must be a constant ${isWhole ? 'whole ' : ''}number that is not negative`,
  );
}

function distance(offset: Syntax, key: DataType, check: Check): Expr {
  if (offset.kind !== 'interval' && (isNumeric(key) || key.kind === 'date'))
    return amount(check(offset), isIntegral(key) || key.kind === 'date');
  if (offset.kind !== 'interval' || !/^(date|timestamp)/.test(key.kind))
    throw new WeirError('TYPE_MISMATCH', `This offset does not fit a RANGE over ${typeName(key)}`);
  const unit = key.kind === 'date' ? MICROS_PER_DAY : 1n;
  if (offset.months !== 0n || offset.microseconds % unit !== 0n)
    throw new WeirError(
      'NOT_SUPPORTED',
      'A RANGE cannot be given in months or years, nor over dates in parts of a day',
    );
  return amount(literal(Types.long, offset.microseconds / unit), true);
}
