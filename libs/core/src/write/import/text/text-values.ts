import {
  cast,
  column,
  type DataType,
  isFloating,
  isIntegral,
  isNumeric,
  print,
  typeName,
  Types,
} from '#lib/expr';
import { sqlCast, sqlString } from '../../../engine/sql-text.js';
import type { TextOptions } from './format-options.js';
import type { Reading } from './text-columns.js';
import type { Check } from './text-file.js';

/** What spreadsheets leave around a value: spaces, tabs, line ends, and spaces that do not break or show. */
const BLANKS = sqlString(' \t\n\u00a0\u202f\u200b\ufeff');

export const trimSql = (sql: string, side: 'trim' | 'ltrim' | 'rtrim' = 'trim'): string =>
  `${side}(${sql}, ${BLANKS})`;

export const matchesSql = (sql: string, pattern: string): string =>
  `regexp_full_match(${sql}, ${sqlString(pattern)})`;

const castSql = (sql: string, type: DataType): string =>
  print(cast(column(['text'], Types.string), type), 'duckdb', { column: () => sql });

const literally = (mark: string): string => `\\x{${mark.codePointAt(0)!.toString(16)}}`;

/**
 * Reads text by the type of its column. It is stricter than CAST, which rounds digits and cuts off times and zones.
 * `text` is trimmed, and NULL where it was empty.
 */
export function readText(text: string, type: DataType, label: string, options: TextOptions): Reading {
  const misfit = (when: string, problem: string, suggestion?: string): Check => ({
    code: 'TYPE_MISMATCH',
    when,
    text: `the value of ${label} ${problem}`,
    suggestion,
  });
  const { value, checks } = readerOf(type)(text, type, options, misfit);
  const unread = `${text} IS NOT NULL AND ${value} IS NULL`;
  const hints = hintsFor(type, options).map(([pattern, problem, suggestion]) =>
    misfit(`${unread} AND ${matchesSql(text, pattern)}`, problem, suggestion),
  );
  return {
    value,
    checks: [...hints, misfit(unread, `is no ${typeName(type)}`, adviceOn(type, options)), ...checks],
  };
}

type Reader = (
  text: string,
  type: DataType,
  options: TextOptions,
  misfit: (when: string, problem: string) => Check,
) => Reading;

const isTime = ({ kind }: DataType): boolean => ['date', 'timestamp', 'timestamp_ntz'].includes(kind);

const formatFor = ({ kind }: DataType, options: TextOptions): string | undefined =>
  kind === 'date' ? options.dateFormat : options.timestampFormat;

function readerOf(type: DataType): Reader {
  if (isNumeric(type)) return readNumber;
  if (isTime(type)) return readTime;
  if (type.kind === 'boolean') return (text) => ({ value: castSql(text, type), checks: [] });
  if (type.kind === 'binary') return (text) => ({ value: `TRY(from_base64(${text}))`, checks: [] });
  return () => ({ value: sqlCast('NULL', type), checks: [] });
}

const readNumber: Reader = (text, type, { numbers }, misfit) => {
  let plain = text;
  if (numbers) {
    const [group, decimal] = [literally(numbers.group), literally(numbers.decimal)];
    const pattern = String.raw`[+-]?([1-9]\d{0,2}(${group}\d{3})+|\d*)(${decimal}\d*)?([eE][+-]?\d+)?`;
    const bare = `replace(replace(${text}, ${sqlString(numbers.group)}, ''), ${sqlString(numbers.decimal)}, '.')`;
    plain = `CASE WHEN ${matchesSql(text, pattern)} THEN ${bare} END`;
  }
  // Three zeros after a point may be a thousand.
  if (isIntegral(type))
    return { value: castSql(`regexp_replace(${plain}, '\\.00?$', '')`, type), checks: [] };
  const value = castSql(plain, type);
  if (isFloating(type)) {
    const overflows = `isinf(${value}) AND ${matchesSql(text, String.raw`.*\d.*`)}`;
    return { value, checks: [misfit(overflows, `is too large for ${typeName(type)}`)] };
  }
  const scale = type.kind === 'decimal' ? type.scale : 0;
  const isExact = matchesSql(plain, String.raw`[+-]?\d*(\.\d{0,${scale}}0*)?`);
  const problem = `has an exponent, or more decimal places than ${typeName(type)} holds`;
  return { value, checks: [misfit(`NOT ${isExact}`, problem)] };
};

const readTime: Reader = (text, type, options, misfit) => {
  const format = formatFor(type, options);
  const parsed = (as: DataType): string => {
    if (format === undefined) return castSql(text, as);
    const time = `try_strptime(${text}, ${sqlString(format)})`;
    // It would take 24 for the year 24.
    return `CASE WHEN year(${time}) BETWEEN 1000 AND 9999 THEN ${sqlCast(time, as)} END`;
  };
  const value = parsed(type);
  if (type.kind === 'timestamp') return { value, checks: [] };
  const loses = `${sqlCast(value, Types.timestamp)} IS DISTINCT FROM ${parsed(Types.timestamp)}`;
  const what = type.kind === 'date' ? 'a time of day' : 'a time zone';
  return { value, checks: [misfit(loses, `has ${what}, which ${typeName(type)} does not hold`)] };
};

/** Forms that can be read in two ways. */
function hintsFor(
  type: DataType,
  options: TextOptions,
): [pattern: string, problem: string, suggestion: string][] {
  if (isNumeric(type) && !options.numbers)
    return [
      [
        String.raw`[+-]?[\d.]*\d,[\d,.]+`,
        'has a comma, which may be a decimal comma or mark thousands',
        LOCALE,
      ],
    ];
  if (!isTime(type) || formatFor(type, options) !== undefined) return [];
  const [option, time] = type.kind === 'date' ? ['dateFormat', ''] : ['timestampFormat', ' HH:mm'];
  const suggestion = `Write it as 2024-01-31, or add '${option}' = 'dd/MM/yyyy${time}' or the like to FORMAT_OPTIONS.`;
  return [
    [String.raw`\d\d?[./-]\d\d?[./-]\d\d.*`, 'does not say in which order day and month stand', suggestion],
  ];
}

export const LOCALE = "Add 'locale' to FORMAT_OPTIONS: 'de-DE' reads 1.234,5 and 'en-US' reads 1,234.5.";

function adviceOn(type: DataType, options: TextOptions): string | undefined {
  if (type.kind === 'binary') return 'Write it as Base64.';
  if (!isTime(type)) return undefined;
  const option = type.kind === 'date' ? 'dateFormat' : 'timestampFormat';
  return formatFor(type, options) === undefined
    ? `Write it as 2024-01-31${type.kind === 'date' ? '' : ' 13:45:00'}, or add '${option}' to FORMAT_OPTIONS.`
    : `It must match ${option}, with four digits for the year.`;
}
