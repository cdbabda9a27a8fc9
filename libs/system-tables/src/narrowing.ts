import type { Expr, Scalar } from '#lib/expr';
import { ANY_NAME, matchesAll, type NameMatch } from '#lib/store';

// Each function gives bounds that hold for every row on which a condition is TRUE. They may be wider than it.

/** A longer list costs more to look up than to filter. */
const MOST_NAMES = 1000;
const NO_NAME: NameMatch = { names: [] };
/** No name holds these, and the database cannot be asked for them. */
const UNSTORABLE = /[\0\p{Cs}]/u;

const isColumn = (expr: Expr, columns: readonly string[]): boolean =>
  expr.kind === 'column' && columns.includes(expr.path.join('.'));

const literalsOf = (list: readonly Expr[]): Scalar[] | undefined =>
  list.every((item) => item.kind === 'literal') ? list.map(({ value }) => value) : undefined;

/** The names, in any case, that columns which all hold the same name can have. A nested field is dotted. */
export function namesWhere(where: Expr, columns: readonly string[]): NameMatch {
  const about = (operand: Expr, texts: readonly Scalar[] | undefined, isPrefix = false): NameMatch => {
    const isLowered = operand.kind === 'call' && operand.name === 'lower';
    if (!texts || texts.length > MOST_NAMES || !isColumn(isLowered ? operand.args[0]! : operand, columns))
      return ANY_NAME;
    const names = texts.filter((text): text is string => typeof text === 'string' && !UNSTORABLE.test(text));
    // The engine and the database agree only on the case of ASCII letters.
    if (isLowered && names.some((name) => /\P{ASCII}/u.test(name))) return ANY_NAME;
    return isPrefix && names[0] !== undefined ? { prefix: asciiStartOf(names[0]) } : { names };
  };
  switch (where.kind) {
    case 'literal':
      return where.value === true ? ANY_NAME : NO_NAME;
    case 'and':
      return where.operands.map((operand) => namesWhere(operand, columns)).reduce(narrower);
    case 'or':
      return where.operands.map((operand) => namesWhere(operand, columns)).reduce(either);
    case 'compare':
      return where.operator === '=' ? about(where.left, literalsOf([where.right])) : ANY_NAME;
    case 'in':
      return about(where.operand, literalsOf(where.list));
    case 'like': {
      const [start = ''] = /^(?:\\.|[^%_\\])*/su.exec(where.pattern) ?? [];
      return about(where.operand, [start.replaceAll(/\\(.)/gsu, '$1')], start !== where.pattern);
    }
    case 'call':
      return where.name === 'startswith'
        ? about(where.args[0]!, literalsOf(where.args.slice(1)), true)
        : ANY_NAME;
    default:
      return ANY_NAME;
  }
}

/** Beyond ASCII, a letter's lower case can depend on what follows it. */
const asciiStartOf = (text: string): string => /^\p{ASCII}*/u.exec(text)![0];

/** One of two bounds that both hold. */
export function narrower(a: NameMatch, b: NameMatch): NameMatch {
  if ('names' in a) return 'names' in b && b.names.length < a.names.length ? b : a;
  return 'names' in b || b.prefix.length > a.prefix.length ? b : a;
}

function either(a: NameMatch, b: NameMatch): NameMatch {
  if ('names' in a && 'names' in b && a.names.length + b.names.length <= MOST_NAMES)
    return { names: [...a.names, ...b.names] };
  const [first = '', ...rest] = [a, b].flatMap((match) => ('names' in match ? match.names : match.prefix));
  let prefix = asciiStartOf(first);
  for (const text of rest) while (!text.startsWith(prefix)) prefix = prefix.slice(0, -1);
  return { prefix };
}

/** As the catalog stores names. */
export function inLowerCase(match: NameMatch): NameMatch {
  if ('prefix' in match) return { prefix: match.prefix.toLowerCase() };
  return { names: [...new Set(match.names.map((name) => name.toLowerCase()))] };
}

export interface TimeRange {
  /** Inclusive. */
  readonly since?: Date | undefined;
  /** Exclusive. */
  readonly until?: Date | undefined;
}

/** In milliseconds, without its end. */
type Span = readonly [start: number, end: number];

const ALWAYS: Span = [-Infinity, Infinity];
const TIME_KINDS = new Set(['date', 'timestamp']);
const DAY_MS = 86_400_000;
const LAST_MS = Date.UTC(9999, 0);

/** `columns` all hold the same time, as a timestamp or as its date. */
export function timesWhere(where: Expr, columns: readonly string[]): TimeRange {
  const [start, end] = spanWhere(where, columns);
  const dateOf = (ms: number): Date => new Date(Math.min(Math.max(ms, 0), LAST_MS));
  return { since: start > 0 ? dateOf(start) : undefined, until: end < LAST_MS ? dateOf(end) : undefined };
}

const hullOf = (a: Span, b: Span): Span => [Math.min(a[0], b[0]), Math.max(a[1], b[1])];
const overlapOf = (a: Span, b: Span): Span => [Math.max(a[0], b[0]), Math.min(a[1], b[1])];

function spanWhere(where: Expr, columns: readonly string[]): Span {
  const isTime = (expr: Expr): boolean =>
    expr.kind === 'cast' ? TIME_KINDS.has(expr.type.kind) && isTime(expr.operand) : isColumn(expr, columns);
  const isWholeDay = (expr: Expr): boolean =>
    expr.type.kind === 'date' || (expr.kind === 'cast' && isWholeDay(expr.operand));
  const spanOf = (operand: Expr, value: Expr): Span => {
    if (!isTime(operand) || value.kind !== 'literal' || typeof value.value !== 'bigint') return ALWAYS;
    const ms = operand.type.kind === 'date' ? Number(value.value) * DAY_MS : Number(value.value / 1000n);
    const step = isWholeDay(operand) ? DAY_MS : 1;
    const start = Math.floor(ms / step) * step;
    return [start, start + step];
  };
  switch (where.kind) {
    case 'and':
      return where.operands.map((operand) => spanWhere(operand, columns)).reduce(overlapOf);
    case 'or':
      return where.operands.map((operand) => spanWhere(operand, columns)).reduce(hullOf);
    case 'in':
      return where.list.map((item) => spanOf(where.operand, item)).reduce(hullOf);
    case 'compare': {
      const { operator, left, right } = where;
      if (operator === '<>' || operator === '<=>') return ALWAYS;
      const [start, end] = spanOf(left, right);
      return [operator.startsWith('<') ? -Infinity : start, operator.startsWith('>') ? Infinity : end];
    }
    default:
      return ALWAYS;
  }
}

export const narrowsNames = (where: Expr, columns: readonly string[]): boolean =>
  !matchesAll(namesWhere(where, columns));

export const narrowsTimes = (where: Expr, columns: readonly string[]): boolean =>
  Object.values(timesWhere(where, columns)).some(Boolean);
