import { type Field, formatName, isIntegral, isNumeric } from '#lib/expr';
import { sqlString } from '../../../engine/sql-text.js';
import { CsvRecords } from './csv-records.js';
import {
  type Expected,
  fieldNamed,
  givenTwice,
  matchName,
  missingColumn,
  type Reading,
  requiredValue,
  type TextRows,
} from './text-columns.js';
import type { Check, Problem, TextFile } from './text-file.js';
import { LOCALE, matchesSql, readText, trimSql } from './text-values.js';

/** The field of each cell of a row. A cell without a name has none. */
type Layout = readonly (Field | undefined)[];

export async function csvRows(file: TextFile, path: string, expected: Expected): Promise<TextRows> {
  const records = await CsvRecords.read(file, path, expected.fields.length);
  const first = await records.first();
  const layout = layoutOf(first.cells, expected, file.options.header);
  if ('text' in layout) throw file.refusal(await records.lineOf(first.n), layout);

  const hasHeader = file.options.header !== false;
  const rows = `SELECT * FROM ${records.table} WHERE NOT is_blank AND n > ${hasHeader ? first.n : 0}`;
  const placed = layout.flatMap((field, index) => (field ? [{ field, cell: records.cells[index]! }] : []));
  const readings = placed.map(({ field, cell }) => readCell(cell, field, file, records, rows));
  const strays = records.cells.filter((_, index) => !layout[index]);
  const checks: Check[] = [
    {
      when: `${trimSql(`concat('', ${[...strays, "''"].join(', ')})`)} <> ''`,
      text: `the row has more values than ${hasHeader ? 'the header has names' : 'there are columns'}`,
      suggestion:
        'Put a value that holds the separator, such as a number with a decimal comma, in double quotes.',
    },
    {
      when: `${placed.at(-1)!.cell} IS NULL`,
      text: `the row has fewer values than ${hasHeader ? 'the header has names' : 'there are columns'}`,
      suggestion: 'Every row needs all its separators, the same as in the first row.',
    },
    {
      when: placed
        .map(({ field, cell }) => `lower(${trimSql(cell)}) = lower(${sqlString(field.name)})`)
        .join(' AND '),
      text: 'the row repeats the names of the columns, so it may be a header',
    },
    ...readings.flatMap(({ value }, index) =>
      isNumeric(placed[index]!.field.type) ? totalRow(value, placed[0]!.cell, rows) : [],
    ),
    ...readings.flatMap(({ checks, value }, index) => [
      ...checks,
      ...requiredValue(placed[index]!.field, value),
    ]),
  ];
  await file.verify(rows, checks, (n) => records.lineOf(n));
  return { fields: placed.map(({ field }) => field), values: readings.map(({ value }) => value), rows };
}

/** The total under a spreadsheet's column would load as one more row, and double every sum. */
function totalRow(value: string, label: string, rows: string): Check {
  const isLabelled = matchesSql(trimSql(label), '(?i)(grand )?(totals?|sum):?');
  const others = `(SELECT sum((${value})::DOUBLE) FROM (${rows}) WHERE NOT ${isLabelled} HAVING count(*) > 1)`;
  return {
    when: `${isLabelled} AND abs((${value})::DOUBLE - ${others}) < 0.005`,
    text: 'the row is a total of the others',
    suggestion: 'Remove it from the file.',
  };
}

function layoutOf(
  cells: readonly string[],
  expected: Expected,
  header: boolean | undefined,
): Layout | Problem {
  const namesAny = cells.some((cell) => fieldNamed(expected.fields, cell));
  if (header === false) {
    if (!namesAny) return expected.required;
    return {
      text: "the first row holds a column's name, so it may be a header",
      suggestion: "If it is one, set 'header' = 'true'. Otherwise add a header above it.",
    };
  }
  if (!namesAny)
    return {
      code: 'UNKNOWN_COLUMN',
      text: `the first row names none of the columns (${expected.fields.map(({ name }) => name).join(', ')}), so it may not be a header`,
      suggestion:
        "In FORMAT_OPTIONS, 'header' = 'false' loads it as data, 'skipRows' passes over a title, and 'sep' sets the separator.",
    };
  const layout: (Field | undefined)[] = [];
  // Unless the statement says that it is a header, the row's other values must not become columns.
  const allowed = { ...expected, takesOthers: expected.takesOthers && header === true };
  for (const cell of cells) {
    const match = cell.trim() === '' ? undefined : matchName(allowed, cell);
    if (match && 'text' in match) return match;
    if (match && layout.some((field) => field?.name.toLowerCase() === match.name.toLowerCase()))
      return givenTwice(match.name);
    layout.push(match);
  }
  return (
    missingColumn(
      expected,
      layout.flatMap((field) => field ?? []),
    ) ?? layout
  );
}

function readCell(
  cell: string,
  field: Field,
  { options }: TextFile,
  records: CsvRecords,
  rows: string,
): Reading {
  const { type } = field;
  const label = formatName([field.name]);
  const unlessNull = (sql: string): string =>
    `nullif(nullif(${sql}, ''), ${sqlString(options.nullValue ?? '')})`;
  if (type.kind === 'string') {
    const started = options.trimsStart ? trimSql(cell, 'ltrim') : cell;
    const value = unlessNull(options.trimsEnd ? trimSql(started, 'rtrim') : started);
    // A name with a space after it looks right in every listing, and matches nobody.
    const padded = (side: 'ltrim' | 'rtrim', verb: string, option: string): Check => ({
      when: `${value} <> ${trimSql(value, side)}`,
      text: `the value of ${label} ${verb} with a space`,
      suggestion: `In FORMAT_OPTIONS, '${option}' = 'true' removes such spaces, and 'false' keeps them.`,
    });
    const checks = [
      ...(options.trimsStart === undefined ? [padded('ltrim', 'begins', 'ignoreLeadingWhiteSpace')] : []),
      ...(options.trimsEnd === undefined ? [padded('rtrim', 'ends', 'ignoreTrailingWhiteSpace')] : []),
    ];
    return { value, checks };
  }
  const text = unlessNull(trimSql(cell));
  const { value, checks } = readText(text, type, label, options);
  if (records.separator !== ';' || options.numbers || !isNumeric(type) || isIntegral(type))
    return { value, checks };
  // Where spreadsheets separate by semicolons, a point marks thousands. A value such as 1.5 shows that it does not.
  const grouped = matchesSql(text, String.raw`[+-]?[1-9]\d{0,2}\.\d{3}`);
  const thousands: Check = {
    code: 'TYPE_MISMATCH',
    when: `${grouped} AND NOT EXISTS (SELECT 1 FROM (${rows}) WHERE contains(${text}, '.') AND NOT ${grouped})`,
    text: `the value of ${label} has a point, which may be a decimal point or mark thousands`,
    suggestion: LOCALE,
  };
  return { value, checks: [thousands, ...checks] };
}
