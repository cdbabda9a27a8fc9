import { hasCode, unreachable, WeirError } from '#lib/errors';
import { columnsOf, type DataType, type Field, formatName, sameType, typeName } from '#lib/expr';
import { indexOfColumn } from '../../engine/layer.js';
import { deltaProperty } from '../../schema/table-schema.js';
import { isWidening } from '../../schema/type-widening.js';
import { clusteringLeavesOf } from '../definition/clustering.js';
import { asNewFields } from '../definition/column-mapping.js';
import { constraintsOf, generationsOf, isGenerated } from '../definition/constraints.js';
import { type Definition, redefined } from '../definition/definition.js';
import { typeChange, withTypeChanges } from '../definition/evolution.js';
import { parseColumnList, startsWith } from '../definition/leaves.js';
import { checkFields } from '../definition/schema-rules.js';
import { isOn, putProperty } from '../definition/table-properties.js';
import { editField, editStruct, editType, indexIn, nearestField, placed } from './schema-tree.js';
import type { ColumnChange } from './table-change.js';

const STATS_COLUMNS = 'delta.dataSkippingStatsColumns';

type Path = readonly string[];
type Change<Kind> = ColumnChange & { readonly kind: Kind };

const invalid = (problem: string, suggestion?: string): WeirError =>
  new WeirError('INVALID_ARGUMENT', problem, { suggestion });

export function withColumnChange(table: Definition, change: ColumnChange): Definition {
  const edited = (path: Path, edit: (field: Field) => Field): Definition =>
    redefined(table, { fields: editField(table.fields, path, edit) });
  switch (change.kind) {
    case 'addColumn':
      return addColumn(table, change);
    case 'dropColumn':
      return dropColumn(table, change);
    case 'renameColumn':
      return renameColumn(table, change);
    case 'setColumnType':
      return setColumnType(table, change);
    case 'setNullable':
      return edited(change.column, (field) => ({ ...field, nullable: change.nullable }));
    case 'setColumnComment':
      return edited(change.column, (field) => ({
        ...field,
        metadata: { ...field.metadata, comment: change.comment },
      }));
    case 'moveColumn': {
      const parent = change.column.slice(0, -1);
      const fields = editStruct(table.fields, parent, (siblings) => {
        const index = indexIn(siblings, change.column);
        return placed(siblings.toSpliced(index, 1), siblings[index]!, parent, change.position);
      });
      return redefined(table, { fields });
    }
    default:
      return unreachable(change);
  }
}

function addColumn(table: Definition, { parent = [], field, position }: Change<'addColumn'>): Definition {
  checkFields([field]);
  const path = [...parent, field.name];
  if (!field.nullable || isGenerated(field)) {
    const problem = `${formatName(path)} cannot be added as ${field.nullable ? 'a generated column' : 'NOT NULL'}`;
    throw invalid(problem, 'The rows that exist would have no value for it.');
  }
  const fields = editStruct(table.fields, parent, (siblings) => {
    assertFree(siblings, path);
    return placed(siblings, asNewFields([field])[0]!, parent, position);
  });
  return redefined(table, { fields });
}

function dropColumn(table: Definition, { column, ifExists }: Change<'dropColumn'>): Definition {
  let fields: readonly Field[];
  try {
    fields = editStruct(table.fields, column.slice(0, -1), (all) => all.toSpliced(indexIn(all, column), 1));
  } catch (error) {
    if (ifExists && hasCode(error, 'UNKNOWN_COLUMN')) return table;
    throw error;
  }
  const name = formatName(column);
  assertMapped(table, 'dropped');
  assertUnused(table, column, 'dropped');
  const laysOut = [
    ...table.partitionFields.map((field) => [field.name]),
    ...clusteringLeavesOf(table).map(({ path }) => path),
  ];
  if (laysOut.some((path) => startsWith(path, column))) {
    throw invalid(`${name} cannot be dropped: the table is partitioned or clustered by it`);
  }
  editStruct(fields, column.slice(0, -1), (left) => {
    if (left.length > (column.length === 1 ? table.partitionFields.length : 0)) return left;
    throw invalid(`${name} cannot be dropped: no other column would be left to store`);
  });
  return redefined(table, { fields, properties: withStatsColumns(table, column, undefined) });
}

function renameColumn(table: Definition, { column, to }: Change<'renameColumn'>): Definition {
  const parent = column.slice(0, -1);
  const fields = editStruct(table.fields, parent, (siblings) => {
    const index = indexIn(siblings, column);
    assertFree(siblings.toSpliced(index, 1), [...parent, to]);
    return siblings.with(index, { ...siblings[index]!, name: to });
  });
  checkFields([{ name: to, type: { kind: 'long' }, nullable: true }]);
  assertMapped(table, 'renamed');
  assertUnused(table, column, 'renamed');
  const partitionColumns = table.partitionFields.map(({ name }) => (startsWith([name], column) ? to : name));
  return redefined(table, { fields, partitionColumns, properties: withStatsColumns(table, column, to) });
}

function setColumnType(table: Definition, { column, type }: Change<'setColumnType'>): Definition {
  checkFields([{ name: 'column', type, nullable: true }]);
  const owner = nearestField(table.fields, column);
  const within = column.slice(owner.length).map((step) => step.toLowerCase());
  const changes: object[] = [];
  const widen = (from: DataType): DataType => {
    if (sameType(from, type)) return from;
    const problem = `${formatName(column)} cannot change from ${typeName(from)} to ${typeName(type)}`;
    if (!isWidening(from, type))
      throw new WeirError('TYPE_MISMATCH', `${problem}: a type can only be widened`);
    if (from.kind === 'void') return type;
    if (!isOn(table.properties, 'delta.enableTypeWidening')) {
      throw invalid(problem, "Set the table property 'delta.enableTypeWidening' to 'true' first.");
    }
    assertUnused(table, column, 'changed');
    changes.push(typeChange(from, type, within));
    return type;
  };
  const fields = editField(table.fields, owner, (field) =>
    withTypeChanges({ ...field, type: editType(field.type, within, widen, owner) }, changes),
  );
  return redefined(table, { fields });
}

function assertFree(siblings: readonly Field[], path: Path): void {
  if (indexOfColumn(siblings, path.at(-1)!) < 0) return;
  throw new WeirError('ALREADY_EXISTS', `The table already has a column ${formatName(path)}`);
}

function assertMapped({ columnMapping }: Definition, verb: string): void {
  if (columnMapping !== 'none') return;
  throw new WeirError('NOT_SUPPORTED', `A column can be ${verb} only in a table with column mapping`, {
    suggestion:
      "Set the table property 'delta.columnMapping.mode' to 'name' first. Not every engine reads such tables.",
  });
}

function assertUnused(table: Definition, column: Path, verb: string): void {
  const rules = [
    ...constraintsOf(table),
    ...generationsOf(table).map(({ field, value }) => ({
      title: `generated column ${formatName([field.name])}`,
      condition: value,
    })),
  ];
  const user = rules.find(({ condition }) => columnsOf(condition).some((path) => startsWith(path, column)));
  if (user)
    throw new WeirError('IN_USE', `${formatName(column)} cannot be ${verb}: the ${user.title} uses it`);
}

/** The list of columns with statistics follows a rename, and forgets a dropped column. */
function withStatsColumns(
  { properties }: Definition,
  column: Path,
  to: string | undefined,
): Map<string, string> {
  const next = new Map(properties);
  const listed = parseColumnList(deltaProperty(properties, STATS_COLUMNS) ?? '');
  if (!listed.some((path) => startsWith(path, column))) return next;
  const paths = listed.flatMap((path) => {
    if (!startsWith(path, column)) return [path];
    return to === undefined ? [] : [path.with(column.length - 1, to)];
  });
  putProperty(
    next,
    STATS_COLUMNS,
    paths.length > 0 ? paths.map((path) => formatName(path)).join(',') : undefined,
  );
  // Otherwise an empty list would bring back statistics for the columns that it kept out of the log.
  if (paths.length === 0) putProperty(next, 'delta.dataSkippingNumIndexedCols', '0');
  return next;
}
