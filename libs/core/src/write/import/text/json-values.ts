import { type DataType, type Field, formatName, isExact, isNumeric, typeName } from '#lib/expr';
import { sqlCast, sqlString, sqlStruct } from '../../../engine/sql-text.js';
import type { TextOptions } from './format-options.js';
import type { Reading } from './text-columns.js';
import type { Check } from './text-file.js';
import { readText, trimSql } from './text-values.js';

/** A double keeps this many digits of any number. */
const EXACT_DIGITS = 15;

const membersSql = (json: string): string => `json_extract(${json}, '$.*')`;

/** An object's keys in the form in which they are matched to names. */
export const foldedKeysSql = (json: string): string =>
  `list_transform(json_keys(${json}), lambda json_key: lower(${trimSql('json_key')}))`;

export const memberSql = (members: string, foldedKeys: string, { name }: Field): string =>
  `${members}[list_position(${foldedKeys}, lower(${trimSql(sqlString(name))}))]`;

/** Reads a JSON value by the type of its column. */
export function readJson(
  json: string,
  type: DataType,
  path: readonly string[],
  options: TextOptions,
): Reading {
  const label = formatName(path);
  const kind = `nullif(json_type(${json}), 'NULL')`;
  const misfit = (when: string, problem: string, suggestion?: string): Check => ({
    code: 'TYPE_MISMATCH',
    when,
    text: `the value of ${label} ${problem}`,
    suggestion,
  });
  const unless = (...kinds: string[]): Check =>
    misfit(`${kind} NOT IN (${kinds.map(sqlString).join(', ')})`, `is no ${typeName(type)}`);
  const keys = `json_keys(${json})`;
  const repeats = (list: string): Check => misfit(`len(${list}) > list_unique(${list})`, 'has a key twice');
  const item = `item${path.length}`;
  const each = (list: string, { value, checks }: Reading): Reading => ({
    value: `list_transform(${list}, lambda ${item}: ${value})`,
    checks: checks.map((check) => ({
      ...check,
      when: `len(list_filter(${list}, lambda ${item}: ${check.when})) > 0`,
    })),
  });
  const orNull = (value: string): string => `CASE WHEN ${kind} IS NOT NULL THEN ${value} END`;

  if (type.kind === 'array') {
    const elements = each(
      `json_extract(${json}, '$[*]')`,
      readJson(item, type.element, [...path, 'element'], options),
    );
    return { value: orNull(elements.value), checks: [unless('ARRAY'), ...elements.checks] };
  }
  if (type.kind === 'map') {
    const names = each(keys, readJson(`to_json(${item})`, type.key, [...path, 'key'], options));
    const values = each(membersSql(json), readJson(item, type.value, [...path, 'value'], options));
    return {
      value: orNull(`map(${names.value}, ${values.value})`),
      checks: [unless('OBJECT'), ...names.checks, repeats(names.value), ...values.checks],
    };
  }
  if (type.kind === 'struct') {
    const folded = foldedKeysSql(json);
    const known = type.fields.map(({ name }) => `lower(${trimSql(sqlString(name))})`);
    const fields = type.fields.map((field) =>
      readJson(memberSql(membersSql(json), folded, field), field.type, [...path, field.name], options),
    );
    return {
      value: sqlStruct(
        kind,
        fields.map(({ value }, index) => [type.fields[index]!.name, value]),
      ),
      checks: [
        unless('OBJECT'),
        repeats(folded),
        misfit(
          `NOT list_has_all([${known.join(', ')}], ${folded})`,
          `has a key that is no field of ${typeName(type)}`,
        ),
        ...fields.flatMap(({ checks }) => checks),
      ],
    };
  }

  const text = `json_extract_string(${json}, '$')`;
  const whole = ['UBIGINT', 'BIGINT'];
  // DuckDB reads a number with a point as a double, so 1.10 and long numbers lose their own digits.
  const inexact = (when: string): Check =>
    misfit(
      `${kind} = 'DOUBLE' AND ${when}`,
      'is a number whose digits would change',
      'Put it in double quotes.',
    );
  if (type.kind === 'string')
    return { value: text, checks: [inexact('true'), unless('VARCHAR', 'BOOLEAN', ...whole)] };
  const trimmed = `nullif(${trimSql(text)}, '')`;
  if (!isNumeric(type)) {
    const { value, checks } = readText(trimmed, type, label, options);
    const kinds = type.kind === 'boolean' ? ['BOOLEAN', ...whole] : [];
    return { value: sqlCast(value, type), checks: [unless('VARCHAR', ...kinds), ...checks] };
  }
  // The locale is that of numbers in strings. JSON's own have a point everywhere.
  const point = sqlString(options.numbers?.decimal ?? '.');
  const local = `CASE WHEN ${kind} = 'DOUBLE' THEN replace(${text}, '.', ${point}) ELSE ${trimmed} END`;
  const { value, checks } = readText(local, type, label, options);
  const digits = `len(ltrim(regexp_replace(${text}, '\\.0$|\\D', '', 'g'), '0'))`;
  const long = isExact(type) ? [inexact(`${digits} > ${EXACT_DIGITS}`)] : [];
  return { value, checks: [unless('VARCHAR', 'DOUBLE', ...whole), ...long, ...checks] };
}
