import {
  formatScalar,
  typeName,
  type OrderSyntax,
  type Syntax,
  type SyntaxOf,
  type WindowSyntax,
} from '#lib/expr';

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
      return literalText(syntax);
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
      const cases = branches.map(
        ({ when, result }) =>
          `WHEN ${operand ? `(${text(operand)} = ${text(when)})` : text(when)} THEN ${text(result)}`,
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

function callText({ name, args, distinct, filter, over }: SyntaxOf<'call'>): string {
  if (name === '[]') return `${text(args[0]!)}[${text(args[1]!)}]`;
  if (name === '.') return args.map(text).join('.');
  return (
    `${name.toLowerCase()}(${distinct ? 'DISTINCT ' : ''}${list(args)})` +
    (filter ? ` FILTER (WHERE ${text(filter)})` : '') +
    (over ? ` OVER (${windowText(over)})` : '')
  );
}

function windowText({ base = '', partitionBy, orderBy, frame }: WindowSyntax): string {
  const key = ({ expression, descending, nullsFirst }: OrderSyntax): string =>
    `${text(expression)} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
  const bounds = (frame ? [frame.start, frame.end] : []).map(({ side, offset }) =>
    side === 'current' ? 'CURRENT ROW' : `${offset ? text(offset) : 'UNBOUNDED'} ${side.toUpperCase()}`,
  );
  return [
    base,
    partitionBy.length > 0 && `PARTITION BY ${list(partitionBy)}`,
    orderBy.length > 0 && `ORDER BY ${orderBy.map(key).join(', ')}`,
    frame && `${frame.unit.toUpperCase()} BETWEEN ${bounds.join(' AND ')}`,
  ]
    .filter(Boolean)
    .join(' ');
}
