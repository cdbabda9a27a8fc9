import { z } from 'zod';
import { WeirError } from '#lib/errors';
import {
  and,
  bind,
  checkPredicate,
  parseScalar,
  simplifyPredicate,
  subqueriesOf,
  Types,
  type Expr,
  type Field,
  type Syntax,
} from '#lib/expr';
import { parseExpression } from '#lib/sql';

const MAX_HINTS = 100;
const MAX_HINT_LENGTH = 100_000;
const MAX_JSON_DEPTH = 50;

export interface Hints {
  readonly predicateHints?: readonly string[] | undefined;
  readonly jsonPredicateHints?: string | undefined;
  readonly limitHint?: number | undefined;
}

const COMPARISONS = new Map([
  ['equal', '='],
  ['lessThan', '<'],
  ['lessThanOrEqual', '<='],
  ['greaterThan', '>'],
  ['greaterThanOrEqual', '>='],
] as const);
const VALUE_TYPES = {
  bool: 'boolean',
  int: 'integer',
  long: 'long',
  string: 'string',
  date: 'date',
  float: 'float',
  double: 'double',
  timestamp: 'timestamp',
} as const;
const NODE = z.object({
  op: z.string(),
  children: z.array(z.unknown()).nullish(),
  name: z.string().nullish(),
  value: z.string().nullish(),
  valueType: z.enum(Object.keys(VALUE_TYPES) as (keyof typeof VALUE_TYPES)[]).nullish(),
});

/** Hints see only the served columns. One that cannot be used is ignored, and so then is the limit. */
export function compileHints(
  hints: Hints,
  fields: readonly Field[],
  now: Date,
): { where: Expr; rowLimit: number | undefined } {
  const { predicateHints = [], jsonPredicateHints, limitHint } = hints;
  const compile = (text: string, parse: (text: string) => Syntax): Expr[] => {
    try {
      const syntax = text.length <= MAX_HINT_LENGTH ? parse(text) : unusable();
      if (subqueriesOf(syntax).length > 0) unusable();
      const nobody = { user: '', attributes: new Map<string, string>(), groups: new Set<string>(), now };
      return [bind(checkPredicate(syntax, { fields, qualifiers: [] }), nobody)];
    } catch (error) {
      if (error instanceof WeirError || error instanceof SyntaxError) return [];
      throw error;
    }
  };
  const usable = [
    ...predicateHints.slice(0, MAX_HINTS).flatMap((text) => compile(text, parseSql)),
    ...(jsonPredicateHints ? compile(jsonPredicateHints, (text) => syntaxOf(JSON.parse(text), 0)) : []),
  ];
  const isWhole = usable.length === predicateHints.length + (jsonPredicateHints ? 1 : 0);
  return {
    where: simplifyPredicate(and(...usable)),
    rowLimit: isWhole && limitHint !== undefined && limitHint >= 0 ? limitHint : undefined,
  };
}

/** The client evaluates these functions for its own user and its own clock. */
function parseSql(text: string): Syntax {
  return /\b(current_\w+|session_user|is_\w*member|now)\b/i.test(text) ? unusable() : parseExpression(text);
}

function syntaxOf(json: unknown, depth: number): Syntax {
  const { op, children, name, value, valueType } =
    (depth < MAX_JSON_DEPTH && NODE.safeParse(json).data) || unusable();
  const operands = (children ?? []).map((child) => syntaxOf(child, depth + 1));
  const [left, right] = operands;
  const type = valueType && Types[VALUE_TYPES[valueType]];
  const operator = [...COMPARISONS].find(([word]) => word === op)?.[1];
  if (op === 'column' && name && type)
    return { kind: 'cast', operand: { kind: 'name', parts: [name] }, type };
  if (op === 'literal' && type && typeof value === 'string')
    return { kind: 'literal', type, value: parseScalar(type, value) ?? unusable() };
  if ((op === 'and' || op === 'or') && right) return { kind: op, operands };
  if ((op === 'not' || op === 'isNull') && left && !right) return { kind: op, operand: left };
  return operator && left && right && operands.length === 2
    ? { kind: 'compare', operator, left, right }
    : unusable();
}

function unusable(): never {
  throw new WeirError('INVALID_ARGUMENT', 'The hint cannot be used');
}
