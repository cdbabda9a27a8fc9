import { WeirError } from '#lib/errors';
import { and, column, type Expr, type Field, formatName, isNull, not, or, TRUE } from '#lib/expr';
import type { DeltaTable } from '../../delta-table.js';
import { typeJson } from '../../schema/schema-json.js';
import { checkConstraint } from '../definition/constraints.js';
import { type Definition, redefined } from '../definition/definition.js';
import { tracksRows } from '../definition/row-tracking.js';
import { propertyWarnings } from '../definition/table-properties.js';
import { numbered } from '../rewriting/file-scan.js';
import { findMatches } from '../rewriting/matching-rows.js';
import { resolveColumn } from '../rows/assignments.js';
import { transact } from '../transaction/transact.js';
import type { Transaction } from '../transaction/transaction.js';
import type { WriteOptions, WriteResult } from '../transaction/write-options.js';
import { withColumnChange } from './column-changes.js';
import { withConstraint, withoutConstraint, withoutProperties, withProperties } from './property-changes.js';
import type { TableChange } from './table-change.js';

/** Spark's names. */
const OPERATIONS: Readonly<Partial<Record<TableChange['kind'], string>>> = {
  addColumn: 'ADD COLUMNS',
  dropColumn: 'DROP COLUMNS',
  renameColumn: 'RENAME COLUMN',
  addConstraint: 'ADD CONSTRAINT',
  dropConstraint: 'DROP CONSTRAINT',
  setProperties: 'SET TBLPROPERTIES',
  unsetProperties: 'UNSET TBLPROPERTIES',
  setDescription: 'SET TBLPROPERTIES',
};

/** Applies the changes in order, in one commit. */
export function alter(
  table: DeltaTable,
  changes: readonly TableChange[],
  options: WriteOptions,
): Promise<WriteResult> {
  return transact(table, { ...options, newRows: false }, async (tx) => {
    for (const change of changes) {
      tx.definition = withChange(tx.definition, change);
      await assertRowsComply(tx, change);
    }
    const { properties } = tx.definition;
    if (tracksRows(properties) && !tracksRows(tx.snapshot.properties)) backfillRowIds(tx);
    const names = new Set(changes.map(({ kind }) => OPERATIONS[kind] ?? 'CHANGE COLUMN'));
    return {
      operation: names.size === 1 ? [...names][0]! : 'ALTER TABLE',
      parameters: parametersOf(changes),
      warnings: propertyWarnings([...properties.keys()].filter((name) => !tx.snapshot.properties.has(name))),
    };
  });
}

function withChange(table: Definition, change: TableChange): Definition {
  switch (change.kind) {
    case 'addConstraint':
      return withConstraint(table, change.name, change.check);
    case 'dropConstraint':
      return withoutConstraint(table, change.name, change.ifExists);
    case 'setProperties':
      return withProperties(table, change.properties);
    case 'unsetProperties':
      return withoutProperties(table, change.names, change.ifExists);
    case 'setDescription':
      return redefined(table, { description: change.description ?? null });
    default:
      return withColumnChange(table, change);
  }
}

async function assertRowsComply(tx: Transaction, change: TableChange): Promise<void> {
  const { fields } = tx.definition;
  let rule: { title: string; violation: Expr };
  if (change.kind === 'addConstraint') {
    const { title, condition } = checkConstraint(fields, change.name, change.check);
    rule = { title: `the new ${title}`, violation: or(isNull(condition), not(condition)) };
  } else if (change.kind === 'setNullable' && !change.nullable) {
    rule = {
      title: `NOT NULL on ${formatName(change.column)}`,
      violation: lacksValue(fields, change.column),
    };
  } else return;

  const files = numbered(tx.read(TRUE));
  const { rowCount } = await tx.withSession((session) => findMatches(session, tx, files, rule.violation));
  if (rowCount > 0)
    throw new WeirError('CONSTRAINT_VIOLATED', `The table has rows that violate ${rule.title}`);
}

/** A field of a struct that is NULL itself needs no value. */
function lacksValue(fields: readonly Field[], given: readonly string[]): Expr {
  const at = (names: readonly string[]): Expr => {
    const { path, field } = resolveColumn(fields, names);
    return isNull(column(path, field.type));
  };
  return given.length === 1 ? at(given) : and(not(at(given.slice(0, -1))), at(given));
}

/** Adding a file again gives it row ids. */
function backfillRowIds(tx: Transaction): void {
  tx.dataChange = false;
  for (const file of tx.read(TRUE)) {
    if (file.baseRowId === undefined || file.defaultRowCommitVersion === undefined) tx.add(file);
  }
}

function parametersOf(changes: readonly TableChange[]): Record<string, string> {
  const [only] = changes.length === 1 ? changes : [];
  if (only?.kind === 'addConstraint') return { name: only.name, expr: only.check };
  if (only?.kind === 'dropConstraint') return { name: only.name };
  if (only?.kind === 'setProperties') return { properties: jsonOf(only.properties) };
  if (only?.kind === 'unsetProperties') return { properties: jsonOf(only.names) };
  return { changes: jsonOf(changes) };
}

function jsonOf(value: unknown): string {
  return JSON.stringify(value, (key, inner) => {
    if (inner instanceof Map) return Object.fromEntries(inner);
    return key === 'type' && inner?.kind ? typeJson(inner) : inner;
  });
}
