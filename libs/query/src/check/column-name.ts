import {
  formatScalar,
  typeName,
  type OrderSyntax,
  type Syntax,
  type SyntaxOf,
  type WindowSyntax,
} from '#lib/expr';

const LONGEST_OPERAND = 1_000;

/** What Spark calls a selected expression that has no alias. */
export function columnNameOf(syntax: Syntax): string {
  if (syntax.kind === 'cast' && castsColumn(syntax)) return columnNameOf(syntax.operand);
  return syntax.kind === 'literal' && syntax.value === '' ? "''" : text(syntax);
}

const castsColumn = ({ operand }: SyntaxOf<'cast'>): boolean =>
  operand.kind === 'name' || (operand.kind === 'cast' && castsColumn(operand));

const list = (items: readonly Syntax[]): string => items.map(text).join(', ');

function text(syntax: Syntax): string {
  switch (syntax.kind) {
    case 'literal':
      return syntax.standsFor ?? literalText(syntax);
    case 'interval':
      return intervalText(syntax);
    case 'name':
      return syntax.parts.at(-1)!;
    case 'and':
    case 'or':
      return syntax.operands
        .map(text)
        .reduce((left, right) => `(${left} ${syntax.kind.toUpperCase()} ${right})`);
    case 'not':
      return syntax.operand.kind === 'isNull'
        ? `(${text(syntax.operand.operand)} IS NOT NULL)`
        : `(NOT ${text(syntax.operand)})`;
    case 'negate':
      return `(- ${text(syntax.operand)})`;
    case 'isNull':
      return `(${text(syntax.operand)} IS NULL)`;
    case 'compare':
    case 'arithmetic':
      return syntax.operator === '<>'
        ? `(NOT (${text(syntax.left)} = ${text(syntax.right)}))`
        : `(${text(syntax.left)} ${syntax.operator} ${text(syntax.right)})`;
    case 'between':
      return `between(${list([syntax.operand, syntax.low, syntax.high])})`;
    case 'in':
      return `(${text(syntax.operand)} IN (${list(syntax.list)}))`;
    case 'like':
      return syntax.ignoreCase
        ? `ilike(${list([syntax.operand, syntax.pattern])})`
        : `${text(syntax.operand)} LIKE ${text(syntax.pattern)}`;
    case 'case': {
      const { operand, branches, otherwise } = syntax;
      // Each branch repeats the operand, so a long one is cut.
      const compared = operand && text(operand).slice(0, LONGEST_OPERAND);
      const cases = branches.map(
        ({ when, result }) =>
          `WHEN ${operand ? `(${compared} = ${text(when)})` : text(when)} THEN ${text(result)}`,
      );
      return `CASE ${cases.join(' ')}${otherwise ? ` ELSE ${text(otherwise)}` : ''} END`;
    }
    case 'cast':
      return `${syntax.lenient ? 'TRY_CAST' : 'CAST'}(${text(syntax.operand)} AS ${typeName(syntax.type)})`;
    case 'call':
      return callText(syntax);
    case 'tuple':
      return `struct(${list(syntax.operands)})`;
    case 'inSubquery':
      return `(${text(syntax.operand)} IN (listquery()))`;
    case 'exists':
      return 'exists()';
    case 'subquery':
      return 'scalarsubquery()';
    default:
      return syntax.kind === 'star' ? '1' : 'lambdafunction()';
  }
}

function literalText({ type, value }: SyntaxOf<'literal'>): string {
  if (value === null) return 'NULL';
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString('hex').toUpperCase()}'`;
  const written = formatScalar(type, value);
  return /^(date|timestamp)/.test(type.kind) ? `${typeName(type)} '${written}'` : written;
}

function intervalText({ months, microseconds }: SyntaxOf<'interval'>): string {
  const day = 86_400_000_000n;
  if (microseconds === 0n) return `INTERVAL '${months}' MONTH`;
  return microseconds % day === 0n
    ? `INTERVAL '${microseconds / day}' DAY`
    : `INTERVAL '${Number(microseconds) / 1e6}' SECOND`;
}

const SPELLINGS: ReadonlyMap<string, string> = new Map([
  ...['rank', 'dense_rank', 'percent_rank', 'ceil', 'floor', 'power', 'rlike', 'if'].map(
    (name) => [name, name.toUpperCase()] as const,
  ),
  ['array_agg', 'collect_list'],
  ['string_agg', 'listagg'],
]);

/** Spark writes out the arguments that were left out. These are from the second on. */
const DEFAULTS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    round: ['0'],
    substr: ['', '2147483647'],
    substring: ['', '2147483647'],
    percentile: ['', '1'],
    percentile_approx: ['', '10000'],
    approx_percentile: ['', '10000'],
    listagg: ['NULL'],
    string_agg: ['NULL'],
    lag: ['1', 'NULL'],
    lead: ['1', 'NULL'],
  }),
);

function callText(call: SyntaxOf<'call'>): string {
  const { distinct, filter, over, withinGroup, ignoreNulls } = call;
  const name = call.name.toLowerCase();
  const given = call.args.map(text);
  if (name === '[]') return `${given[0]}[${given[1]}]`;
  if (name === '.') return given.join('.');
  if (name === 'div') return `(${given.join(' div ')})`;
  const isFirstOrLast = /^(first|last|any)(_value)?$/.test(name);
  const args = isFirstOrLast
    ? given.slice(0, 1)
    : [...given, ...(DEFAULTS.get(name)?.slice(given.length - 1) ?? [])];
  const spelled = ignoreNulls ? name.replace(/^(first|last)_value$/, '$1') : (SPELLINGS.get(name) ?? name);
  const orderText = name.startsWith('percentile') ? shortKeyText : keyText;
  const whole =
    `${spelled}(${distinct ? 'DISTINCT ' : ''}${args.join(', ')})` +
    (withinGroup ? ` WITHIN GROUP (ORDER BY ${withinGroup.map(orderText).join(', ')})` : '') +
    (filter ? ` FILTER (WHERE ${text(filter)})` : '') +
    (over ? ` OVER (${over.base ?? windowText(over, name, args)})` : '');
  return name === 'if' ? `(${whole})` : whole;
}

const keyText = ({ expression, descending, nullsFirst }: OrderSyntax): string =>
  `${text(expression)} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;

const shortKeyText = ({ expression, descending }: OrderSyntax): string =>
  text(expression) + (descending ? ' DESC' : '');

function windowText(window: WindowSyntax, name: string, args: readonly string[]): string {
  const { partitionBy, orderBy } = window;
  return [
    partitionBy.length > 0 && `PARTITION BY ${list(partitionBy)}`,
    orderBy.length > 0 && `ORDER BY ${orderBy.map(keyText).join(', ')}`,
    frameText(window, name, args),
  ]
    .filter(Boolean)
    .join(' ');
}

/** Spark also writes out the frame that a function has by default. */
function frameText({ frame, orderBy }: WindowSyntax, name: string, args: readonly string[]): string {
  if (frame) {
    const bounds = [frame.start, frame.end].map(({ side, offset }) =>
      side === 'current' ? 'CURRENT ROW' : `${offset ? text(offset) : 'UNBOUNDED'} ${side.toUpperCase()}`,
    );
    return `${frame.unit.toUpperCase()} BETWEEN ${bounds.join(' AND ')}`;
  }
  if (name === 'lag' || name === 'lead') {
    const offset = name === 'lag' ? -Number(args[1]) : args[1];
    return `ROWS BETWEEN ${offset} FOLLOWING AND ${offset} FOLLOWING`;
  }
  if (orderBy.length === 0) return 'ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING';
  return `${/rank$|^row_number$|^ntile$/.test(name) ? 'ROWS' : 'RANGE'} BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW`;
}
