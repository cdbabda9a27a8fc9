import { didYouMean, WeirError } from '#lib/errors';
import {
  assignTo,
  column,
  type DataType,
  type Field,
  formatName,
  sameType,
  typeName,
  type Value,
} from '#lib/expr';
import { type Column, indexOfColumn, Layer } from '../engine/layer.js';
import type { Session } from '../engine/session.js';
import { columnAt, sqlCast, sqlField } from '../engine/sql-text.js';
import { EngineRows } from '../rows/engine-rows.js';
import { valuesOfObject } from '../rows/from-objects.js';
import { loadedParts, rowsOf } from '../rows/memory-rows.js';
import type { Rows } from '../rows/rows.js';
import type { Snapshot } from '../snapshot/snapshot.js';

const BATCH_ROWS = 2048;
const BOUNDED_STRING = /^(?:var)?char\((\d+)\)$/;

/** Columns are matched by name, and one that is left out is NULL. */
export type AppendInput = Rows | Iterable<object> | AsyncIterable<object>;

export function inputOf({ table, fields }: Snapshot, input: AppendInput): EngineRows {
  const { engine } = table.lakehouse;
  if (input instanceof EngineRows && input.engine === engine) return input;
  const isObject = typeof input === 'object' && input !== null;
  const isList = isObject && (Symbol.iterator in input || Symbol.asyncIterator in input);
  if (!isList && !(isObject && 'writeParquet' in input)) {
    throw new WeirError('INVALID_ARGUMENT', 'The rows to append must be Rows or a list of objects');
  }
  const rows = isList ? rowsOf(fields, batchesOf(fields, input)) : input;
  return new EngineRows(engine, rows.columns, (session) => loadedParts(session, rows));
}

async function* batchesOf(
  fields: readonly Field[],
  objects: Exclude<AppendInput, Rows>,
): AsyncGenerator<Value[][]> {
  const batch: Value[][] = [];
  let row = 0;
  for await (const object of objects) {
    if (batch.push(valuesOfObject(fields, object, ++row)) === BATCH_ROWS) yield batch.splice(0);
  }
  yield batch;
}

/** The source's rows in the table's columns and types. A row that breaks a rule fails the statement. */
export function checkedRowsSql(
  session: Session,
  table: Snapshot,
  columns: readonly Column[],
  source: string,
): string {
  assertAllKnown(table.fields, columns);
  const layer = new Layer(columns);
  const selected = table.fields.map((field, position) => {
    const name = formatName([field.name]);
    const given = columns[indexOfColumn(columns, field.name)];
    const original = given && column([given.name], given.type);
    const assigned = original && assignTo(original, field.type);
    if (given && !assigned) {
      const problem = `The column ${name} is ${typeName(field.type)} and cannot take ${typeName(given.type)}`;
      throw new WeirError('TYPE_MISMATCH', problem);
    }
    let value = sqlCast(assigned ? layer.sql(assigned) : 'NULL', field.type);
    const checks: [violated: string, error: WeirError][] = [];
    if (original && !sameType(original.type, field.type)) {
      const error = new WeirError('TYPE_MISMATCH', `A value of ${name} does not fit ${typeName(field.type)}`);
      checks.push([`${layer.sql(original)} IS NOT NULL AND ${value} IS NULL`, error]);
    }
    // The log cannot tell an empty partition value from NULL.
    if (table.partitionColumns.includes(field.name) && ['string', 'binary'].includes(field.type.kind)) {
      value = `nullif(${value}, '')`;
    }
    for (const [violated, problem] of violationsOf(value, field, [field.name])) {
      checks.push([violated, new WeirError('INVALID_ARGUMENT', problem)]);
    }
    const branches = checks.map(([violated, error]) => `WHEN ${violated} THEN ${session.raise(error)}`);
    return `${checks.length > 0 ? `CASE ${branches.join(' ')} ELSE ${value} END` : value} AS ${columnAt(position)}`;
  });
  return `SELECT ${selected.join(', ')} FROM (${source})`;
}

function assertAllKnown(fields: readonly Field[], columns: readonly Column[]): void {
  const taken = new Set<number>();
  for (const { name } of columns) {
    const index = indexOfColumn(fields, name);
    if (index < 0) {
      const suggestion = didYouMean(
        name,
        fields.map((field) => field.name),
      );
      throw new WeirError('UNKNOWN_COLUMN', `The table has no column ${formatName([name])}`, { suggestion });
    }
    if (taken.has(index))
      throw new WeirError('INVALID_ARGUMENT', `The column ${formatName([name])} is given twice`);
    taken.add(index);
  }
}

type Violation = readonly [condition: string, problem: string];

function violationsOf(value: string, field: Omit<Field, 'name'>, path: readonly string[]): Violation[] {
  const name = formatName(path);
  const violations = nestedViolationsOf(value, field.type, path);
  if (!field.nullable)
    violations.push([`${value} IS NULL`, `The column ${name} is NOT NULL, and a row has no value for it`]);
  const length = BOUNDED_STRING.exec(String(field.metadata?.['__CHAR_VARCHAR_TYPE_STRING']))?.[1];
  if (length !== undefined && field.type.kind === 'string') {
    violations.push([
      `length(${value}) > ${length}`,
      `A value of ${name} is longer than ${length} characters`,
    ]);
  }
  return violations;
}

function nestedViolationsOf(value: string, type: DataType, path: readonly string[]): Violation[] {
  const item = `item${path.length}`;
  const inAny = (list: string, step: string, inner: DataType, nullable: boolean): Violation[] =>
    violationsOf(item, { type: inner, nullable }, [...path, step]).map(([condition, problem]) => [
      `len(list_filter(${list}, lambda ${item}: ${condition})) > 0`,
      problem,
    ]);
  switch (type.kind) {
    case 'struct':
      return type.fields
        .flatMap((field) => violationsOf(sqlField(value, field.name), field, [...path, field.name]))
        .map(([condition, problem]) => [`(${value} IS NOT NULL AND ${condition})`, problem]);
    case 'array':
      return inAny(value, 'element', type.element, type.containsNull);
    case 'map':
      return [
        ...inAny(`map_keys(${value})`, 'key', type.key, false),
        ...inAny(`map_values(${value})`, 'value', type.value, type.valueContainsNull),
        [
          `list_unique(map_keys(${value})) < cardinality(${value})`,
          `A map in ${formatName(path)} has a key twice`,
        ],
      ];
    default:
      return [];
  }
}
