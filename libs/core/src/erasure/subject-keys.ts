import { WeirError } from '#lib/errors';
import { formatScalar, Types } from '#lib/expr';
import { columnAt, sqlList } from '../engine/sql-text.js';
import type { StringMap } from '../log/actions.js';
import { blameRows } from '../read/blame.js';
import { storedAt } from '../read/conform.js';
import { byLayout, type LaidOutFile, storedRowsSql } from '../read/file-layout.js';
import { physicalNameOf } from '../schema/schema-json.js';
import type { TableSchema } from '../schema/table-schema.js';
import type { DataFile } from '../snapshot/data-file.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { numbered, scanFiles } from '../write/rewriting/file-scan.js';
import { Transaction } from '../write/transaction/transaction.js';
import type { WriteOptions } from '../write/transaction/write-options.js';
import { cellTextsSql, NO_TEXT } from './cell-texts.js';
import { asStored, stepsOf } from './column-paths.js';
import {
  type Candidate,
  type Decoding,
  inBatches,
  openFiles,
  SMALLEST_PARQUET_FILE,
} from './decode-files.js';
import { fold, foldSql, SubjectValues, VALUE_LIMITS } from './subject-values.js';
import { partitionValueOrNull, type SubjectTest } from './subject.js';

/** How Hive's folder names spell NULL. */
const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

/** What systems write where they know no key: only zeros and punctuation, -1, or a word for nobody. Folded. */
const PLACEHOLDER =
  /^([^\p{L}\p{N}]*0[0\p{P}]*|[\p{P}\s]+|-1|\\n|#?n[/.]?a\.?|[<([]?(null|nil|none|nan|unknown|undefined|missing|guest|anonymous|deleted|redacted)[>)\]]?)$/u;

/** The rows of one table that a key takes. */
export interface KeyRows {
  readonly rows: number;
  /** Those of them that have another value than the subject's where the subject is searched for. */
  readonly otherRows: number;
}

export function requireFewKeys(count: number): void {
  if (count <= VALUE_LIMITS.count) return;
  throw new WeirError('LIMIT_EXCEEDED', `An erasure follows at most ${VALUE_LIMITS.count} keys`, {
    suggestion: 'Erase fewer values at a time, or follow a tag that fewer columns have.',
  });
}

/**
 * The keys in every stored row that has one of the subject's values, whatever the log and deletion vectors say of
 * it. NULL and blank keys are left out: they stand for nobody.
 */
export async function collectKeys(
  decoding: Decoding,
  files: readonly Candidate[],
  partitionOf: (url: string) => StringMap,
): Promise<string[]> {
  const { snapshot, tableFiles, test, signal } = decoding;
  const columns = test.subject.keys?.columns ?? [];
  if (columns.length === 0 || test.subject.columns.length === 0) return [];
  const paths = columns.map((path) => stepsOf(path, snapshot));
  const keys = new Set<string>();
  const add = (key: string): void => {
    if (fold(key) !== '') requireFewKeys(keys.add(followable(key)).size);
  };
  const decodable = files.filter(({ entry }) => entry.size >= SMALLEST_PARQUET_FILE);
  for await (const batch of inBatches(decoding, decodable)) {
    await snapshot.table.lakehouse.engine.withSession(signal, async (session) => {
      for (const alike of byLayout(await openFiles(session, decoding, batch))) {
        const { layout } = alike[0]!;
        const matching = (some: readonly LaidOutFile[]): string => {
          const whole = some.flatMap(({ data }, index) =>
            test.hasValueInPartition(partitionOf(data.url)) ? index : [],
          );
          return `${storedRowsSql(some)} WHERE ${test.valueSql(layout, storedAt)} OR CAST(file_index AS BIGINT) IN (${[-1, ...whole].join(', ')})`;
        };
        const keysSql = (some: readonly LaidOutFile[]): string =>
          `SELECT DISTINCT c0 FROM (SELECT unnest(${cellTextsSql(paths, layout, storedAt)}) AS c0 FROM ${matching(some)})
           WHERE ${foldSql('c0')} <> '' LIMIT ${VALUE_LIMITS.count + 1}`;
        session.diagnose = () => blameRows(session, tableFiles, alike, keysSql);
        for (const [key] of await session.allRows(keysSql(alike), [Types.string])) add(key as string);

        const inPartition = alike.map(({ data }) => partitionKeys(partitionOf(data.url), columns, snapshot));
        if (inPartition.flat().length === 0) continue;
        const filesSql = `SELECT DISTINCT CAST(file_index AS BIGINT) AS c0 FROM ${matching(alike)}`;
        for (const [index] of await session.allRows(filesSql, [Types.long]))
          inPartition[Number(index)]!.forEach(add);
      }
    });
  }
  return [...keys].sort();
}

function followable(key: string): string {
  if (key.includes(NO_TEXT))
    throw new WeirError('TYPE_MISMATCH', 'A key of the subject is no text, so it cannot be followed');
  // Following it would erase strangers, and passing over it would leave the rows of a real customer 0.
  if (PLACEHOLDER.test(fold(key)))
    throw new WeirError(
      'INVALID_ARGUMENT',
      "A key of the subject looks like a placeholder, such as 0, -1 or 'unknown', which strangers may share. Cancel this erasure, erase the real keys BY TAG, and then the values without FOLLOW TAG",
    );
  if (key.length > VALUE_LIMITS.length)
    throw new WeirError(
      'LIMIT_EXCEEDED',
      `An erasure follows keys of at most ${VALUE_LIMITS.length} characters`,
    );
  return key;
}

function partitionKeys(
  texts: StringMap,
  columns: readonly (readonly string[])[],
  schema: TableSchema,
): string[] {
  return Object.entries(texts).flatMap(([name, text]) => {
    const isKey = columns.some((path) => path.length === 1 && path[0] === name.toLowerCase());
    if (!isKey || text === null || text === NULL_FOLDER) return [];
    const field = schema.partitionFields.find((one) => physicalNameOf(one) === name);
    const value =
      field && ['decimal', 'double'].includes(field.type.kind) ? partitionValueOrNull(texts, field) : null;
    if (!field || value === null) return text;
    return (typeof value === 'number' ? String(value) : formatScalar(field.type, value)).replace(/\.0+$/, '');
  });
}

/** By key, the rows that a reader of these live files sees. Keys without a row are left out. */
export async function countRowsByKey(
  snapshot: Snapshot,
  files: readonly DataFile[],
  test: SubjectTest,
  options: WriteOptions,
): Promise<Map<string, KeyRows>> {
  const counts = new Map<string, KeyRows>();
  const { ofKeys } = test;
  if (!ofKeys || files.length === 0) return counts;
  const { given, matching } = ofKeys.values;
  const each = given.map((key) => new SubjectValues([key], matching));
  const tx = new Transaction(snapshot.table, snapshot, options);
  const fields = asStored(tx.definition.fields);
  const textsOf = ({ subject }: SubjectTest): string =>
    cellTextsSql(
      subject.columns.map((path) => stepsOf(path, snapshot)),
      fields,
      columnAt,
    );
  const isOthers = `NOT ${test.valueSql(fields, columnAt)} AND len(list_filter(${textsOf(test)}, lambda cell: ${foldSql('cell')} <> '')) > 0`;
  await tx.withSession(async (session) => {
    for await (const { sql } of scanFiles(session, tx, numbered(files))) {
      const query = `SELECT cell AS c0, count(*) AS c1, count(*) FILTER (is_others) AS c2 FROM (
          SELECT unnest(${textsOf(ofKeys)}) AS cell, ${isOthers} AS is_others FROM (${sql}) WHERE ${ofKeys.sql(fields, columnAt, 'match')})
        WHERE list_contains(${sqlList(given.map(fold))}, ${foldSql('cell')}) GROUP BY cell`;
      for (const [cell, rows, others] of await session.allRows(query, [
        Types.string,
        Types.long,
        Types.long,
      ])) {
        for (const key of given.filter((_, index) => each[index]!.matches(cell as string))) {
          const before = counts.get(key) ?? { rows: 0, otherRows: 0 };
          counts.set(key, { rows: before.rows + Number(rows), otherRows: before.otherRows + Number(others) });
        }
      }
    }
  });
  return counts;
}
