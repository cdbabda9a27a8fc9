import { sqlField } from '../engine/sql-text.js';
import type { StoredField, StoredType } from '../read/stored-type.js';
import { indexOfStep, type Step } from './column-paths.js';

/** Stands for bytes that are no text. */
export const NO_TEXT = '\0';
const NONE = 'CAST([] AS VARCHAR[])';

/** A list of the distinct texts that a row has in these columns, as a search compares them. It holds no NULL. */
export function cellTextsSql(
  paths: readonly (readonly Step[])[],
  fields: readonly StoredField[],
  columnSql: (index: number) => string,
): string {
  const lists = paths.map(([step, ...rest]) => {
    const index = indexOfStep(fields, step!);
    return index < 0 ? NONE : textsSql(columnSql(index), fields[index]!.type, rest, 0);
  });
  return `list_distinct(list_concat(${[NONE, ...lists].join(', ')}, ${NONE}))`;
}

function textsSql(sql: string, type: StoredType, [step, ...rest]: readonly Step[], depth: number): string {
  const item = `item${depth}`;
  const each = (list: string, inner: StoredType): string =>
    `flatten(list_transform(${list}, lambda ${item}: ${textsSql(item, inner, rest, depth + 1)}))`;
  switch (type.kind) {
    case 'scalar':
      return step ? NONE : `[${textSql(sql, type.name)}]`;
    case 'array':
      return !step || step.name === 'element' ? each(sql, type.element) : NONE;
    case 'map':
      return step?.name === 'value' ? each(`map_values(${sql})`, type.value) : NONE;
    case 'struct': {
      const field = step && type.fields[indexOfStep(type.fields, step)];
      return field ? textsSql(sqlField(sql, field.engineName), field.type, rest, depth) : NONE;
    }
  }
}

function textSql(sql: string, stored: string): string {
  if (stored === 'BLOB') return `CASE WHEN ${sql} IS NOT NULL THEN coalesce(try(decode(${sql})), chr(0)) END`;
  const text = `CAST(${sql} AS VARCHAR)`;
  // So that the key 7.00 finds the integer 7.
  return /^(DECIMAL|DOUBLE)/.test(stored) ? `regexp_replace(${text}, '[.]0+$', '')` : text;
}
