import fc from 'fast-check';
import { printLiteral, Types } from '#lib/expr';
import { TEXTS } from './nasty-table.fixture.js';

/** B is a Boolean, I an integer, N any number, S a string, T a date or a time. */
type Family = 'B' | 'I' | 'N' | 'S' | 'T';

const LEAVES: Record<Family, readonly (readonly string[])[]> = {
  B: [['flag'], ['TRUE', 'FALSE', 'NULL']],
  I: [
    ['tiny', 'small', 'n', 'big'],
    ['0', '1', '-1', '3', '-2', '200', '2147483647', '-9223372036854775808', '5Y', 'NULL'],
  ],
  N: [
    ['tiny', 'n', 'big', 'single', 'real', 'price', 'share', 'wide', 'huge'],
    ['0', '2', '1.5', '-0.005', '1.00', '127.5', '0.1', '1e3', '2.5F', '1e300', 'NULL'],
  ],
  S: [
    ['s', 'other'],
    [...TEXTS.map((text) => printLiteral(Types.string, text, 'spark')), 'NULL'],
  ],
  T: [
    ['day', 'at', 'clock'],
    ["DATE '2024-02-29'", "TIMESTAMP '2024-01-31 00:00:00'", "TIMESTAMP_NTZ '1969-12-31 23:59:59.5'", 'NULL'],
  ],
};

/** `{a|b}` is a choice, and `$X` an expression of family X. */
const OPERATOR = '{=|<>|<|<=|>|>=|<=>}';
const TO_INTEGER = '{TINYINT|SMALLINT|INT|BIGINT}';
const TO_NUMBER = '{INT|BIGINT|FLOAT|DOUBLE|DECIMAL(4,2)|DECIMAL(2,2)|DECIMAL(18,0)|DECIMAL(38,10)}';
const choices = (x: Family) => [
  `CASE WHEN $B THEN $${x} WHEN $B THEN $${x} END`,
  `if($B, $${x}, $${x})`,
  `{coalesce|greatest|least|nullif}($${x}, $${x})`,
];

export const FORMS: Record<Family, readonly string[]> = {
  B: [
    ...['$N', '$I', '$S', '$B', '$T'].map((x) => `${x} ${OPERATOR} ${x}`),
    `s ${OPERATOR} {$N|$T|$B|bytes}`,
    `{n|big|price|single} ${OPERATOR} {1.5|-0.005|127.5|0.1|1e3|2|3000000000}`,
    `{day|clock} ${OPERATOR} TIMESTAMP '{2024-01-31|1969-12-31 12:00:00}'`,
    '$B {AND|OR} $B',
    '$B {AND|OR} NOT ($B {AND|OR} $B)',
    'NOT $B',
    '{$B|$N|$S|$T} IS {NULL|NOT NULL}',
    '$B IS {TRUE|NOT TRUE|FALSE|NOT FALSE}',
    '$N {IN|NOT IN} ($N, 1, {2|NULL|1.5})',
    '$N IN (0, 1, 2, 5, 12, 45, 127, -1)',
    '$S {IN|NOT IN} ($S, $S)',
    '$N {BETWEEN|NOT BETWEEN} $N AND $N',
    String.raw`$S {LIKE|NOT LIKE|ILIKE} '{|%|a%|%b|_|_a|a_b|%a%b%|%_%a%|a\\\\b|\%\_|%\n%|%\0%}'`,
    "$S RLIKE '{^a|[0-9]+$|(?i)A.}'",
    '{startswith|endswith|contains}($S, $S)',
    "array_contains({split($S, ',')|array($S, $S)}, $S)",
    'array_contains(array($N, $N), $N)',
    'isnan($N)',
    'CAST({$S|$N} AS BOOLEAN)',
    ...choices('B'),
  ],
  I: [
    '$I {+|-|*|%|DIV} $I',
    '{-|abs}($I)',
    'pmod($I, $I)',
    'round($I, {0|-1|-2|1})',
    `CAST({$N|$S|$B} AS ${TO_INTEGER})`,
    'length({$S|bytes})',
    'instr($S, $S)',
    "size(split($S, '{,|a}'))",
    '{year|quarter|month|day|dayofyear|dayofweek|weekday|weekofyear|hour|minute|second|unix_timestamp}($T)',
    'datediff($T, $T)',
    ...choices('I'),
  ],
  N: [
    '$I',
    '$N {+|-} $N',
    '$N * $N',
    '$N / $N',
    '$N % $N',
    '{-|abs|sign|floor|ceil}($N)',
    'round($N, {0|1|-1|5|-25})',
    '{sqrt|exp|ln|log10}($N)',
    'power($N, $N)',
    `CAST($N AS ${TO_NUMBER})`,
    `CAST({$S|$B} AS ${TO_NUMBER})`,
    'element_at(array($N, $N), $I)',
    ...choices('N'),
  ],
  S: [
    '$S || $S',
    'concat_ws($S, $S, $S)',
    '{lower|upper|trim|ltrim|rtrim|md5|sha1|sha256}($S)',
    'substring($S, $I{|, $I})',
    '{left|right|repeat}($S, $I)',
    '{lpad|rpad}($S, $I, $S)',
    "replace($S, $S, '{|x|$&}')",
    "split_part($S, '{,|aa}', {1|2|-1|-3})",
    "split($S, ',')[$I]",
    'mask_last($S, {0|1|4})',
    "mask($S{|, 'a', '1', NULL, 'A'})",
    "regexp_replace($S, '{(a)|(.)|([0-9]*)}', '{|#|<$1>}')",
    "regexp_extract($S, '([0-9]+)', {0|1})",
    "date_format($T, '{yyyy-MM|yy/dd HH:mm:ss}')",
    'CAST({$N|$T|$B|bytes} AS STRING)',
    'CAST(CAST($S AS BINARY) AS STRING)',
    ...choices('S'),
  ],
  T: [
    'CAST($T AS {DATE|TIMESTAMP|TIMESTAMP_NTZ})',
    'CAST($S AS {DATE|TIMESTAMP|TIMESTAMP_NTZ})',
    "$T {+|-} INTERVAL '{1 month|30 days|1 year -2 days|36 hours|13 months 1 microsecond|9000 years}'",
    '{date_add|date_sub|add_months}($T, $I)',
    'last_day($T)',
    'make_date($I, $I, $I)',
    "date_trunc('{year|quarter|month|week|day|hour|minute|second}', $T)",
    "trunc($T, 'MM')",
    ...choices('T'),
  ],
};

function fill(form: string, depth: number): fc.Arbitrary<string> {
  const pieces = form.split(/(\{[^}]*\}|\$[BINST])/).map((piece) => {
    if (piece.startsWith('{'))
      return fc.constantFrom(...piece.slice(1, -1).split('|')).chain((choice) => fill(choice, depth));
    return /^\$[BINST]$/.test(piece)
      ? expressionOf(piece[1] as Family, depth - 1).map((sql) => `(${sql})`)
      : fc.constant(piece);
  });
  return fc.tuple(...pieces).map((texts) => texts.join(''));
}

/** The text of an expression, well typed unless one of its literals does not convert. */
export function expressionOf(family: Family, depth: number): fc.Arbitrary<string> {
  const [columns, literals] = LEAVES[family].map((leaves) => fc.constantFrom(...leaves));
  const leaf = fc.oneof({ arbitrary: columns!, weight: 2 }, literals!);
  if (depth <= 0) return leaf;
  return fc.oneof(leaf, {
    arbitrary: fc.constantFrom(...FORMS[family]).chain((form) => fill(form, depth)),
    weight: 4,
  });
}

export const eachForm = () => Object.values(FORMS).flatMap((forms) => forms.map((form) => fill(form, 1)));

export const anyExpression = (depth: number) =>
  fc.oneof(...(['B', 'B', 'I', 'N', 'S', 'T'] as const).map((family) => expressionOf(family, depth)));
