import { type Column, Layer } from '../../engine/layer.js';
import type { Session } from '../../engine/session.js';
import { columnAt, columnList, sqlCast } from '../../engine/sql-text.js';
import { isGenerated } from '../definition/constraints.js';
import { isOn } from '../definition/table-properties.js';
import { assignedSql, type CheckedAssignment } from '../rows/assignments.js';
import { checkedRowsSql } from '../rows/row-rules.js';
import type { Transaction } from '../transaction/transaction.js';
import { byPartition, carriedColumns, type NumberedFile, scanFiles } from './file-scan.js';

/** What happens to a row: it is deleted, or gets these values. */
export type Edit = 'delete' | readonly CheckedAssignment[];

export interface Rewrite {
  readonly files: readonly NumberedFile[];
  readonly edits: readonly Edit[];
  /** What the assignments may read: the table's columns, and then any that `mark` adds. */
  readonly columns: readonly Column[];
  /** Gives the `columns`, the `carried` ones, and `edit`: a position in `edits`, or NULL to copy the row. */
  mark(rows: string, carried: readonly string[]): Promise<string>;
  readonly writesChanges: boolean;
}

export const hasFeed = ({ definition }: Transaction): boolean =>
  isOn(definition.properties, 'delta.enableChangeDataFeed');

/** Replaces files by edited copies, and gives the number of rows in those. Deletion vectors are applied. */
export async function rewriteFiles(session: Session, tx: Transaction, rewrite: Rewrite): Promise<number> {
  if (rewrite.files.length === 0) return 0;
  const { groups, files } = byPartition(tx, rewrite.files);
  const known = movesRows(tx, rewrite.edits) ? undefined : groups;
  const carried = carriedColumns(tx);
  tx.remove(files.map(({ file }) => file));
  let rowCount = 0;
  for await (const { sql } of scanFiles(session, tx, files)) {
    const marked = await rewrite.mark(sql, carried);
    const rows = await editedSql(session, tx, rewrite, marked, known ? carried : carried.slice(1));
    rowCount += await tx.write(session, rows, { groups: known, keepsRowIds: true });
    if (rewrite.writesChanges) await writeChanges(session, tx, rewrite, marked);
  }
  return rowCount;
}

/** Whether a row may end up in another partition. */
function movesRows({ definition }: Transaction, edits: readonly Edit[]): boolean {
  return definition.partitionFields.some((field) =>
    edits.some(
      (edit) => edit !== 'delete' && (isGenerated(field) || edit.some(({ path }) => path[0] === field.name)),
    ),
  );
}

const isDeletedSql = (edits: readonly Edit[]): string =>
  edits.flatMap((edit, i) => (edit === 'delete' ? `edit IS NOT DISTINCT FROM ${i}` : [])).join(' OR ') ||
  'false';

async function editedSql(
  session: Session,
  { definition }: Transaction,
  { edits, columns }: Rewrite,
  marked: string,
  carried: readonly string[],
): Promise<string> {
  const layer = new Layer(columns);
  const values = definition.fields.map((field, position) => {
    const before = columnAt(position);
    const branches = edits.flatMap((edit, i) => {
      if (edit === 'delete') return [];
      // A generated column that is NULL is computed again.
      const unassigned = isGenerated(field) ? sqlCast('NULL', field.type) : undefined;
      const value = assignedSql(session, layer, edit, field, before) ?? unassigned;
      return value === undefined ? [] : `WHEN edit = ${i} THEN ${value}`;
    });
    return branches.length > 0 ? `CASE ${branches.join(' ')} ELSE ${before} END AS ${before}` : before;
  });
  // An updated row keeps its id, and takes the version of its new file.
  const kept = carried.map((name) =>
    name === 'row_version' ? `CASE WHEN edit IS NULL THEN ${name} END AS ${name}` : name,
  );
  const source = await layer.from(session, marked);
  const rows = `SELECT ${[...values, ...kept, 'edit'].join(', ')} FROM ${source} WHERE NOT (${isDeletedSql(edits)})`;
  if (edits.every((edit) => edit === 'delete')) return rows;
  return checkedRowsSql(session, definition, rows, {
    isNew: 'edit IS NOT NULL',
    carried: [...carried, 'edit'],
  });
}

async function writeChanges(
  session: Session,
  tx: Transaction,
  rewrite: Rewrite,
  marked: string,
): Promise<void> {
  const changed = session.newTableName();
  await session.run(`CREATE TEMP TABLE ${changed} AS SELECT * FROM (${marked}) WHERE edit IS NOT NULL`);
  const list = columnList(tx.definition.fields.length).join(', ');
  const before = `CASE WHEN ${isDeletedSql(rewrite.edits)} THEN 'delete' ELSE 'update_preimage' END`;
  const after = await editedSql(session, tx, rewrite, `SELECT * FROM ${changed}`, []);
  const rows = `SELECT ${list}, ${before} AS change_type FROM ${changed}
    UNION ALL SELECT ${list}, 'update_postimage' FROM (${after})`;
  await tx.write(session, rows, { isChangeData: true });
  await session.run(`DROP TABLE ${changed}`);
}

/** Writes new rows. A commit that has change files must hold all its changes in them, so then these too. */
export async function insertRows(
  session: Session,
  tx: Transaction<Transaction['snapshot'] | undefined>,
  checkedRows: string,
): Promise<number> {
  if (tx.changeFiles.length === 0) return tx.write(session, checkedRows);
  const inserted = session.newTableName();
  await session.run(`CREATE TEMP TABLE ${inserted} AS ${checkedRows}`);
  const rowCount = await tx.write(session, `SELECT * FROM ${inserted}`);
  await tx.write(session, `SELECT *, 'insert' AS change_type FROM ${inserted}`, { isChangeData: true });
  await session.run(`DROP TABLE ${inserted}`);
  return rowCount;
}
