import { didYouMean, WeirError } from '#lib/errors';
import { formatName, sameType, typeName } from '#lib/expr';
import { MAX_NAME_LENGTH, type Column } from '#lib/policy';
import type { KeyDefinition } from '#lib/sql';
import type { KnownTable } from './key-reader.js';
import { sameColumns, type TableKeyEntity } from './table-key.entity.js';

const invalid = (problem: string, suggestion?: string): WeirError =>
  new WeirError('INVALID_ARGUMENT', problem, { suggestion });

const idsOf = (columns: readonly Column[]): string[] => columns.map(({ id }) => id);

export function columnsNamed({ name: table, tree }: KnownTable, names: readonly string[]): Column[] {
  const columns = names.map((name) => {
    const found = tree.byPath([name]);
    if (found) return found;
    throw new WeirError('UNKNOWN_COLUMN', `${formatName(table)} has no column ${formatName([name])}`, {
      suggestion: didYouMean(
        name,
        tree.roots.map(({ field }) => field.name),
      ),
    });
  });
  if (columns.length === 0 || new Set(columns).size < columns.length)
    throw invalid('A key names one or more columns, each once');
  return columns;
}

/** A foreign key's own name leaves out its parent, which its readers may not all see. */
function nameOf({ name, columns, references }: KeyDefinition, table: KnownTable): string {
  if (name === undefined) {
    const stem = [table.name.at(-1), ...(references ? columns : [])].join('_').toLowerCase();
    return `${stem.slice(0, MAX_NAME_LENGTH - 3).replaceAll(/[\p{Cc}\p{Cs}]/gu, '_')}_${references ? 'fk' : 'pk'}`;
  }
  if (name === '' || name.length > MAX_NAME_LENGTH || /[\p{Cc}\p{Cs}]/u.test(name))
    throw invalid(`A key's name has 1 to ${MAX_NAME_LENGTH} printable characters`);
  return name.toLowerCase();
}

function parentColumns(own: readonly Column[], parent: KnownTable, names?: readonly string[]): Column[] {
  const { primaryKey, tree } = parent;
  const table = formatName(parent.name);
  if (!primaryKey)
    throw invalid(
      `${table} has no primary key to refer to`,
      `Add one with ALTER TABLE ${table} ADD PRIMARY KEY (…).`,
    );
  const whole = primaryKey.columnIds.map((id) => tree.byId(id)!);
  const columns = names ? columnsNamed(parent, names) : whole;
  if (columns.length !== own.length || !sameColumns(idsOf(columns), primaryKey.columnIds)) {
    const listed = whole.map(({ path }) => formatName(path)).join(', ');
    throw invalid(`A foreign key must match the whole primary key of ${table}, which is (${listed})`);
  }
  for (const [index, { field }] of own.entries()) {
    const other = columns[index]!.field;
    if (!sameType(field.type, other.type))
      throw new WeirError(
        'TYPE_MISMATCH',
        `${field.name} is ${typeName(field.type)}, and refers to ${other.name}, which is ${typeName(other.type)}`,
      );
  }
  return columns;
}

/** Checks a key against its tables, and against the keys that its table has. */
export function newKey(
  key: KeyDefinition,
  table: KnownTable,
  parent: KnownTable | undefined,
  others: readonly TableKeyEntity[],
): TableKeyEntity {
  const columns = columnsNamed(table, key.columns);
  const { timeseries = [], rely = false } = key;
  const row = {
    tableId: table.id,
    name: nameOf(key, table),
    columnIds: idsOf(columns),
    timeseriesIds: idsOf(columns.filter((_, index) => timeseries.includes(key.columns[index]!))),
    rely,
    parentId: parent?.id ?? null,
    parentColumnIds: parent ? idsOf(parentColumns(columns, parent, key.references?.columns)) : [],
  };
  const taken = (what: string): WeirError =>
    new WeirError('ALREADY_EXISTS', `${formatName(table.name)} already has ${what}`, {
      suggestion: 'Remove it with ALTER TABLE … DROP CONSTRAINT.',
    });
  for (const other of others) {
    if (!parent && other.parentId === null) throw taken(`the primary key ${other.name}`);
    if (parent && other.parentId !== null && sameColumns(other.columnIds, row.columnIds))
      throw taken(`the foreign key ${other.name} on these columns`);
    if (other.name === row.name) throw taken(`a key named ${other.name}`);
  }
  return row;
}
