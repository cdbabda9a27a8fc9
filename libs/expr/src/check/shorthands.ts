import { WeirError } from '#lib/errors';
import type { Expr } from '../expr.js';
import { integerOf, type Arguments } from '../functions/arguments.js';
import type { Shorthand } from '../functions/sql-function.js';
import { formatName } from '../names.js';
import { caseWhen, cast, isNull, node, not, nullOf } from '../tree/builders.js';
import { fieldAt, isTemporal, typeName, Types } from '../type-rules.js';
import { coerce, isText, parseLiteral, unify } from './coercion.js';
import { builtIn, checkArithmetic, checkComparison, negated } from './operators.js';

export const ALIASES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    array_size: 'size',
    cardinality: 'size',
    ceiling: 'ceil',
    char_length: 'length',
    character_length: 'length',
    current_database: 'current_schema',
    date: 'to_date',
    dateadd: 'date_add',
    date_diff: 'datediff',
    dayofmonth: 'day',
    ends_with: 'endswith',
    ifnull: 'coalesce',
    iff: 'if',
    is_account_group_member: 'is_member',
    lcase: 'lower',
    len: 'length',
    now: 'current_timestamp',
    nvl: 'coalesce',
    pow: 'power',
    rlike: 'regexp_like',
    session_user: 'current_user',
    signum: 'sign',
    starts_with: 'startswith',
    substr: 'substring',
    timestamp: 'to_timestamp',
    try_element_at: 'element_at',
    ucase: 'upper',
  }),
);

const taking = (count: number, expand: Shorthand['expand']): Shorthand => ({ arity: [count, count], expand });

function choose(args: Arguments, condition: Expr): Expr {
  const [result, otherwise] = unify(args.all.slice(1), args.name);
  return caseWhen([{ when: condition, result: result! }], otherwise!);
}

function toTimestamp(args: Arguments): Expr {
  const arg = args.any(0);
  if (isText(arg)) return parseLiteral(Types.timestamp, arg.value);
  return coerce(isTemporal(arg.type) || arg.type.kind === 'string' ? arg : args.clock(0), Types.timestamp);
}

function positiveModulo(args: Arguments): Expr {
  const divisor = args.any(1);
  const remainder = checkArithmetic('%', args.any(0), divisor);
  const lifted = checkArithmetic('%', checkArithmetic('+', remainder, divisor), divisor);
  return caseWhen(
    [{ when: checkComparison('<', remainder, integerOf(0)), result: cast(lifted, remainder.type) }],
    remainder,
  );
}

/** `a[i]` counts from 0, and `m[key]` looks up a key. */
function subscript(args: Arguments): Expr {
  const items = args.any(0);
  if (items.type.kind !== 'array') return builtIn('element_at', args.all, 'the operator []');
  const index = args.integer(1);
  const element = builtIn('element_at', [items, checkArithmetic('+', index, integerOf(1))]);
  return caseWhen(
    [{ when: checkComparison('>=', index, integerOf(0)), result: element }],
    nullOf(element.type),
  );
}

function field(args: Arguments): Expr {
  const operand = args.any(0);
  const name = args.constantText(1);
  const found = operand.type.kind === 'struct' ? fieldAt(operand.type.fields, [name]) : undefined;
  if (!found)
    throw new WeirError('UNKNOWN_COLUMN', `${typeName(operand.type)} has no field ${formatName([name])}`);
  return node({ kind: 'field', type: found.type, operand, name: found.name });
}

/** A statement that runs at once has these replaced before it is checked, so this is an expression that is stored. */
function chosenByUse({ name }: Arguments): never {
  throw new WeirError('NOT_SUPPORTED', `${name}() works only in a query or a write that runs at once`, {
    suggestion:
      'In a view, a function or a policy, each reader could choose its value with USE. Write the name as a string.',
  });
}

export const SHORTHANDS: ReadonlyMap<string, Shorthand> = new Map(
  Object.entries({
    if: taking(3, (args) => choose(args, args.boolean(0))),
    nvl2: taking(3, (args) => choose(args, not(isNull(args.any(0))))),
    nullif: taking(2, (args) =>
      caseWhen(
        [{ when: checkComparison('=', args.any(0), args.any(1)), result: nullOf(args.any(0).type) }],
        args.any(0),
      ),
    ),
    isnull: taking(1, (args) => isNull(args.any(0))),
    isnotnull: taking(1, (args) => not(isNull(args.any(0)))),
    mod: taking(2, (args) => checkArithmetic('%', args.any(0), args.any(1))),
    pmod: taking(2, positiveModulo),
    locate: taking(2, (args) => builtIn('instr', [args.text(1), args.text(0)])),
    sha2: taking(2, (args) => {
      args.constantInteger(1, 256, 256);
      return builtIn('sha256', [args.any(0)], 'sha2');
    }),
    to_date: taking(1, (args) => args.date(0)),
    to_timestamp: taking(1, toTimestamp),
    date_sub: taking(2, (args) => builtIn('date_add', [args.date(0), negated(args.integer(1))])),
    date_trunc: taking(2, (args) => cast(builtIn('time_trunc', args.all, args.name), Types.timestamp)),
    trunc: taking(2, (args) => {
      args.constantText(1);
      return cast(
        builtIn('time_trunc', [args.any(1), args.date(0)], 'date_trunc, which trunc stands for,'),
        Types.date,
      );
    }),
    current_catalog: taking(0, chosenByUse),
    current_schema: taking(0, chosenByUse),
    '[]': taking(2, subscript),
    '.': taking(2, field),
  }),
);
