import { type DataType, type Field, formatName } from '#lib/expr';
import { Layer } from '../../engine/layer.js';
import type { Session } from '../../engine/session.js';
import { columnAt, columnList, sqlCast, sqlField } from '../../engine/sql-text.js';
import type { TableSchema } from '../../schema/table-schema.js';
import { type Constraint, constraintsOf, generationsOf } from '../definition/constraints.js';
import { storedFieldsOf } from '../files/stored-columns.js';
import { columnOf, type Disclosure, RowMismatch } from './row-mismatch.js';

const BOUNDED_STRING = /^(?:var)?char\((\d+)\)$/;

export interface RuleOptions {
  /** SQL that is TRUE for the new and the changed rows. The others are left as they are. Default: all. */
  readonly isNew?: string;
  /** Columns besides the table's that pass through. */
  readonly carried?: readonly string[];
  readonly extraConstraints?: readonly Constraint[];
}

type Violation = readonly [condition: string, problem: string];
type Rule = readonly [...Violation, discloses: Disclosure];

/** Fills in generated columns. A row that breaks one of the table's rules then fails the statement. */
export async function checkedRowsSql(
  session: Session,
  table: TableSchema,
  rows: string,
  { isNew = 'true', carried = [], extraConstraints = [] }: RuleOptions = {},
): Promise<string> {
  const { fields } = table;
  const completed = await completedSql(session, table, rows, isNew, carried);
  const layer = new Layer(fields);
  const violations: Rule[] = [
    ...fields.flatMap((field, i) =>
      violationsOf(columnAt(i), field, [field.name]).map((violation): Rule => [
        ...violation,
        columnOf([field.name]),
      ]),
    ),
    ...generationsOf(table).map(({ field, value }): Rule => [
      `${columnAt(fields.indexOf(field))} IS DISTINCT FROM ${asStored(table, field, layer.sql(value))}`,
      `A value of ${formatName([field.name])} differs from what the column is generated as`,
      columnOf([field.name]),
    ]),
    ...[...constraintsOf(table), ...extraConstraints].map(({ title, name, condition }): Rule => [
      `${layer.sql(condition)} IS NOT TRUE`,
      `A row violates the ${title}`,
      { kind: 'rule', name },
    ]),
  ];
  if (violations.length === 0) return completed;

  // The checks ride on a column that is written. As a filter they could be moved below the source's own.
  const guarded = columnAt(fields.indexOf(storedFieldsOf(table)[0]!));
  const branches = violations.map(([violated, problem, discloses]) => {
    const error = new RowMismatch('CONSTRAINT_VIOLATED', problem, discloses);
    return `WHEN ${isNew} AND ${violated} THEN ${session.raise(error)}`;
  });
  const list = columnList(fields.length).map((name) =>
    name === guarded ? `CASE ${branches.join(' ')} ELSE ${name} END AS ${name}` : name,
  );
  return `SELECT ${[...list, ...carried].join(', ')} FROM ${await layer.from(session, completed)}`;
}

async function completedSql(
  session: Session,
  table: TableSchema,
  rows: string,
  isNew: string,
  carried: readonly string[],
): Promise<string> {
  const layer = new Layer(table.fields);
  const generations = new Map(generationsOf(table).map(({ field, value }) => [field, layer.sql(value)]));
  const list = table.fields.map((field, i) => {
    const [name, generation] = [columnAt(i), generations.get(field)];
    const value = generation
      ? `CASE WHEN ${isNew} AND ${name} IS NULL THEN ${sqlCast(generation, field.type)} ELSE ${name} END`
      : name;
    return `${asStored(table, field, value)} AS ${name}`;
  });
  return `SELECT ${[...list, ...carried].join(', ')} FROM ${await layer.from(session, rows)}`;
}

/** The log cannot tell an empty partition value from NULL. */
function asStored({ partitionFields }: TableSchema, field: Field, sql: string): string {
  const mayBeEmpty = field.type.kind === 'string' || field.type.kind === 'binary';
  return mayBeEmpty && partitionFields.includes(field) ? `nullif(${sql}, '')` : sql;
}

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
