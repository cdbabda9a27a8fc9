import type { ColumnReference, Comparison, Condition, Term } from './expression.js';
import type { Row, Scalar, User } from './world.js';

/** NULL is SQL's unknown. */
export type Truth = boolean | null;

export interface Context {
  readonly user: User;
  readonly groups: ReadonlySet<string>;
  readonly mapping: readonly Row[];
  /** Inside a subquery. */
  readonly mappingRow?: Row;
  read(reference: ColumnReference): Scalar;
}

export function valueOf(term: Term, context: Context): Scalar {
  switch (term.op) {
    case 'column':
    case 'tagged':
      return context.read(term);
    case 'literal':
      return term.value;
    case 'mapped':
      return context.mappingRow?.[term.column] as Scalar;
    case 'user':
      return context.user.name;
    case 'attribute':
      return context.user.attributes[term.key] ?? null;
    case 'upper':
      return (valueOf(term.of, context) as string | null)?.toUpperCase() ?? null;
    case 'length': {
      const text = valueOf(term.of, context) as string | null;
      return text === null ? null : [...text].length;
    }
    case 'case':
      return valueOf(truthOf(term.when, context) === true ? term.yes : term.no, context);
    default:
      return combine(term.op, valueOf(term.left, context), valueOf(term.right, context));
  }
}

export function truthOf(condition: Condition, context: Context): Truth {
  const value = (term: Term) => valueOf(term, context);
  switch (condition.op) {
    case 'constant':
      return condition.value;
    case 'isNull':
      return value(condition.of) === null;
    case 'member': {
      const group = value(condition.of);
      return group === null ? null : context.groups.has(String(group).toLowerCase());
    }
    case 'startsWith':
      return (value(condition.of) as string | null)?.startsWith(condition.prefix) ?? null;
    case 'between':
      return all([
        compare('>=', value(condition.of), value(condition.low)),
        compare('<=', value(condition.of), value(condition.high)),
      ]);
    case 'in':
      return among(value(condition.of), condition.list, condition.negated);
    case 'inMapping': {
      const list = matches(condition.where, context).map((inner) => valueOf(condition.select, inner));
      return among(value(condition.of), list, condition.negated);
    }
    case 'exists':
      return matches(condition.where, context).length > 0;
    case 'not':
      return not(truthOf(condition.of, context));
    case 'AND':
      return all([truthOf(condition.left, context), truthOf(condition.right, context)]);
    case 'OR':
      return any([truthOf(condition.left, context), truthOf(condition.right, context)]);
    default:
      return compare(condition.op, value(condition.left), value(condition.right));
  }
}

function combine(op: '+' | '-' | '%' | '||' | 'coalesce', left: Scalar, right: Scalar): Scalar {
  if (op === 'coalesce') return left ?? right;
  if (left === null || right === null) return null;
  if (op === '||') return `${left}${right}`;
  const [a, b] = [BigInt(left), BigInt(right)];
  return Number(op === '+' ? a + b : op === '-' ? a - b : a % b);
}

function compare(op: Comparison, left: Scalar, right: Scalar): Truth {
  if (op === '<=>') return left === right;
  if (left === null || right === null) return null;
  const [less, equal] = [left < right, left === right];
  return { '=': equal, '<>': !equal, '<': less, '<=': less || equal, '>': !less && !equal, '>=': !less }[op];
}

function among(value: Scalar, list: readonly Scalar[], negated: boolean): Truth {
  const found = any(list.map((item) => compare('=', value, item)));
  return negated ? not(found) : found;
}

function matches(where: Condition | undefined, context: Context): Context[] {
  return context.mapping
    .map((mappingRow) => ({ ...context, mappingRow }))
    .filter((inner) => where === undefined || truthOf(where, inner) === true);
}

function not(truth: Truth): Truth {
  return truth === null ? null : !truth;
}

function any(truths: readonly Truth[]): Truth {
  return truths.includes(true) ? true : truths.includes(null) ? null : false;
}

function all(truths: readonly Truth[]): Truth {
  return not(any(truths.map(not)));
}
