import { didYouMean, WeirError } from '#lib/errors';
import {
  assignTo,
  column,
  type DataType,
  type Field,
  formatName,
  print,
  sameType,
  typeName,
} from '#lib/expr';
import { type Column, indexOfColumn } from '../../engine/layer.js';
import type { Session } from '../../engine/session.js';
import { columnAt, sqlCast, sqlField, sqlStruct } from '../../engine/sql-text.js';
import { columnOf, RowMismatch } from './row-mismatch.js';

/** The source's rows in the table's columns and types. */
export function convertedRowsSql(
  session: Session,
  fields: readonly Field[],
  columns: readonly Column[],
  source: string,
): string {
  const values = convertedFields(session, columns, fields, [], (index) => `given.${columnAt(index)}`);
  return `SELECT ${values.map((sql, i) => `${sql} AS ${columnAt(i)}`).join(', ')} FROM (${source}) given`;
}

/** A value as the type of the column at `path`. One that does not fit fails the statement. */
export function convertedSql(
  session: Session,
  sql: string,
  from: DataType,
  to: DataType,
  path: readonly string[],
): string {
  if (from.kind === 'void') return sqlCast('NULL', to);
  if (sameType(from, to)) return sqlCast(sql, to);
  const item = `element${path.length}`;
  if (from.kind === 'struct' && to.kind === 'struct') {
    const source = (index: number): string => sqlField(sql, from.fields[index]!.name);
    const values = convertedFields(session, from.fields, to.fields, path, source);
    return sqlStruct(
      sql,
      to.fields.map(({ name }, i) => [name, values[i]!]),
    );
  }
  if (from.kind === 'array' && to.kind === 'array') {
    const element = convertedSql(session, item, from.element, to.element, [...path, 'element']);
    return `list_transform(${sql}, lambda ${item}: ${element})`;
  }
  if (from.kind === 'map' && to.kind === 'map') {
    const [key, value] = (['key', 'value'] as const).map((side) =>
      convertedSql(session, sqlField(item, side), from[side], to[side], [...path, side]),
    );
    const entry = `struct_pack(key := ${key}, value := ${value})`;
    return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${entry}))`;
  }
  const name = formatName(path);
  const assigned = assignTo(column(['value'], from), to);
  if (!assigned) {
    throw new RowMismatch(
      'TYPE_MISMATCH',
      `The column ${name} is ${typeName(to)} and cannot take ${typeName(from)}`,
      columnOf(path),
    );
  }
  const value = sqlCast(print(assigned, 'duckdb', { column: () => sql }), to);
  const misfit = session.raise(
    new RowMismatch('TYPE_MISMATCH', `A value of ${name} does not fit ${typeName(to)}`, columnOf(path)),
  );
  return `CASE WHEN ${sql} IS NOT NULL AND ${value} IS NULL THEN ${misfit} ELSE ${value} END`;
}

function convertedFields(
  session: Session,
  given: readonly Column[],
  fields: readonly Field[],
  path: readonly string[],
  sqlAt: (index: number) => string,
): string[] {
  const sources = new Map<number, number>();
  for (const [source, { name }] of given.entries()) {
    const index = indexOfColumn(fields, name);
    if (index < 0) throw noSuchColumn(fields, [...path, name]);
    if (sources.has(index)) {
      throw new WeirError('INVALID_ARGUMENT', `The column ${formatName([...path, name])} is given twice`);
    }
    sources.set(index, source);
  }
  return fields.map(({ name, type }, index) => {
    const source = sources.get(index);
    if (source === undefined) return sqlCast('NULL', type);
    return convertedSql(session, sqlAt(source), given[source]!.type, type, [...path, name]);
  });
}

export function noSuchColumn(siblings: readonly Column[], path: readonly string[]): WeirError {
  const suggestion = didYouMean(
    path.at(-1) ?? '',
    siblings.map(({ name }) => name),
  );
  return new RowMismatch(
    'UNKNOWN_COLUMN',
    `The table has no column ${formatName(path)}`,
    columnOf(path.slice(0, -1)),
    suggestion,
  );
}
