// What becomes of an update for a reader who sees only some of its rows and columns.
import { randomUUID } from 'node:crypto';
import { column, columnsOf, type Expr, type Field, isTrue, TRUE, Types } from '#lib/expr';
import { inlineVectorOf } from '../deletion-vectors/inline-vector.js';
import { gather } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import { columnAt } from '../engine/sql-text.js';
import { CompiledQuery } from '../read/compiled-query.js';
import { everyColumn, type Query } from '../read/query.js';
import { scanParts } from '../read/scan-parts.js';
import type { Scan } from '../read/scan.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { CHANGE_TYPE, type ChangedFile } from './changed-files.js';
import { explainMissingChange } from './missing-change.js';

/** No table's column can have these names. */
const [VERSION, FILE_NUMBER, ROW_INDEX] = [1, 2, 3].map(() => ({
  name: randomUUID(),
  type: Types.long,
  nullable: false,
})) as [Field, Field, Field];

export type Sight = Pick<Query, 'rowFilter' | 'view' | 'hashKey'>;

/** The rows that are taken out of a file, and those of them that come back under another type. */
type Apart = Record<'all' | 'delete' | 'insert', number[]>;

/**
 * Divides change data files so that a preimage and a postimage that look the same are left out, a preimage without
 * a visible postimage is a delete, and the reverse an insert. Only visible values decide, so that the outcome tells
 * nothing of the others.
 */
export async function withVisibleImages(
  session: Session,
  snapshot: Snapshot,
  files: readonly ChangedFile[],
  sight: Sight,
): Promise<readonly ChangedFile[]> {
  const stored = files.filter(({ isChangeData }) => isChangeData);
  const names = new Set(snapshot.fields.map(({ name }) => name));
  const shown = (sight.view ?? everyColumn(snapshot.fields))
    .map(({ expr }) => expr)
    .filter((expr) => columnsOf(expr).every(([name]) => names.has(name!)));
  const plain = new Set(
    shown.flatMap((expr) => (expr.kind === 'column' && expr.path.length === 1 ? expr.path : [])),
  );
  const hidesRows = !isTrue(sight.rowFilter ?? TRUE);
  if (stored.length === 0 || (!hidesRows && plain.size === names.size)) return files;

  const values = [TRUE, ...shown.filter(({ type }) => type.kind !== 'void')];
  const images = await imagesOf(session, snapshot, stored, sight, values);
  const apart = new Map<ChangedFile, Apart>();
  const types = [Types.long, Types.long, Types.string];
  for await (const batch of session.rows(apartSql(images, values.length, hidesRows), types)) {
    for (const [number, row, type] of batch) {
      const file = stored[Number(number)]!;
      const rows = apart.get(file) ?? { all: [], delete: [], insert: [] };
      apart.set(file, rows);
      rows.all.push(Number(row));
      if (type === 'delete' || type === 'insert') rows[type].push(Number(row));
    }
  }
  return files.flatMap((file) => divided(file, apart.get(file), snapshot.partitionFields.length));
}

function divided(file: ChangedFile, apart: Apart | undefined, typeAt: number): ChangedFile[] {
  if (!apart) return [file];
  const retyped = (['delete', 'insert'] as const)
    .filter((type) => apart[type].length > 0)
    .map((type) => ({ ...file, given: file.given.with(typeAt, type), only: inlineVectorOf(apart[type]) }));
  return [{ ...file, except: inlineVectorOf(apart.all) }, ...retyped];
}

const valueAt = (index: number): string => `value${index}`;

/** A table of the files' visible images, each with whether it is `idle`: the other side has the same values. */
async function imagesOf(
  session: Session,
  snapshot: Snapshot,
  files: readonly ChangedFile[],
  { rowFilter, hashKey }: Sight,
  values: readonly Expr[],
): Promise<string> {
  const { fields, partitionFields } = snapshot;
  const numbered = files.map((file, number) => ({
    ...file,
    given: [...file.given.slice(0, partitionFields.length), BigInt(file.version), BigInt(number)],
  }));
  const own = [VERSION, FILE_NUMBER, ROW_INDEX, CHANGE_TYPE];
  const scan: Scan = {
    snapshot,
    fields: [...fields, ...own],
    given: [...partitionFields, VERSION, FILE_NUMBER],
    rowIndex: ROW_INDEX,
    files: () => numbered,
    explainMissing: (url) => explainMissingChange(snapshot, files, url),
  };
  const inputs = [...own.map(({ name, type }) => column([name], type)), ...values];
  const view = inputs.map((expr, index) => ({ name: columnAt(index), expr }));
  const query = new CompiledQuery(scan.fields, { rowFilter, view, hashKey });
  const raw = scanParts(session, scan, numbered, {
    used: query.rawColumns,
    outsideRoots: [],
    mayStopEarly: false,
    visible: { rowFilter, hashKey },
  });
  const rows = await gather(session, query.parts(session, raw));
  const list = values.map((_, index) => valueAt(index));
  const table = session.newTableName();
  await session.run(`CREATE TEMP TABLE ${table} AS
    SELECT version, file, place, is_before, [${list.map((value) => `hash(${value})`).join(', ')}] AS hashes,
      NOT ${leftOverSql(list.join(', '), 'file, place')} AS idle
    FROM (SELECT *, type = 'update_preimage' AS is_before
      FROM (${rows}) images(version, file, place, type, ${list.join(', ')})
      WHERE type IN ('update_preimage', 'update_postimage'))`);
  return table;
}

/** Among images that agree in these columns, those of the side that has more. */
function leftOverSql(columns: string, order: string): string {
  const [both, side] = [`PARTITION BY version, ${columns}`, `PARTITION BY version, ${columns}, is_before`];
  return `(row_number() OVER (${side} ORDER BY ${order}) > count(*) OVER (${both}) - count(*) OVER (${side}))`;
}

/** Nothing in the files links two images. The first column with no repeated value on either side stands in for a key. */
function apartSql(images: string, width: number, hidesRows: boolean): string {
  const idle = `SELECT file AS c0, place AS c1, 'none' AS c2 FROM ${images} WHERE idle`;
  if (!hidesRows) return `${idle} ORDER BY c0, c1`;
  const changed = `(SELECT * FROM ${images} WHERE NOT idle)`;
  // The first value is a constant, under which all images agree.
  const keys = Array.from(
    { length: width - 1 },
    (_, index) => `IF(count(DISTINCT (hashes[${index + 2}], is_before)) = count(*), ${index + 2}, NULL)`,
  );
  return `${idle} UNION ALL
    SELECT file, place, IF(is_before, 'delete', 'insert') FROM ${changed}
    JOIN (SELECT version, coalesce(${[...keys, 1].join(', ')}) AS key FROM ${changed} GROUP BY version) USING (version)
    QUALIFY ${leftOverSql('hashes[key]', 'hashes, file, place')}
    ORDER BY c0, c1`;
}
