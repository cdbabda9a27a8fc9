import type { DataType, Field } from '#lib/expr';
import { physicalNameOf } from '../schema/schema-json.js';
import type { TestedBatch } from '../snapshot/columns/file-batch.js';
import { numberAt } from '../snapshot/columns/json-number.js';
import { statisticKey } from '../snapshot/columns/statistics-index.js';
import { bufferOf } from '../snapshot/columns/text-column.js';

export const HAS_VALUES = 1;
export const HAS_NULLS = 2;

/** A column, or a field nested in structs, as statistics know it. */
export interface StatisticsColumn {
  readonly physicalPath: readonly string[];
  readonly type: DataType;
  /** Its bounds may follow another order than that of the bytes. */
  readonly isCollated: boolean;
}

/** Reads the JSON value that begins at `start`, somewhere before `end`. NaN where it makes no sense. */
export type ValueParser = (bytes: Buffer, start: number, end: number) => number;

/** Writers disagree on what the null count of these means. */
const NESTED = new Set(['struct', 'array', 'map', 'variant']);
const MOST_KEPT_PER_BATCH = 8;
/** Begins `null`, and no other JSON value. */
const LETTER_N = 0x6e;

const decoded = new WeakMap<TestedBatch, Map<string, unknown>>();

export function statisticsColumn(
  fields: readonly Field[],
  path: readonly string[],
): StatisticsColumn | undefined {
  const physicalPath: string[] = [];
  let field: Field | undefined;
  let siblings = fields;
  for (const name of path) {
    field = siblings.find((candidate) => candidate.name === name);
    if (!field) return undefined;
    physicalPath.push(physicalNameOf(field));
    siblings = field.type.kind === 'struct' ? field.type.fields : [];
  }
  if (!field || NESTED.has(field.type.kind)) return undefined;
  return { physicalPath, type: field.type, isCollated: field.metadata?.__COLLATIONS !== undefined };
}

/** Keeps what was last decoded from a batch for as long as the batch lives. */
export function remembered<T>(batch: TestedBatch, key: readonly unknown[], decode: () => T): T {
  const kept = decoded.get(batch) ?? new Map<string, unknown>();
  decoded.set(batch, kept);
  const name = JSON.stringify(key);
  const value = (kept.get(name) as T | undefined) ?? decode();
  kept.delete(name);
  kept.set(name, value);
  const [oldest] = kept.keys();
  if (kept.size > MOST_KEPT_PER_BATCH) kept.delete(oldest!);
  return value;
}

export function offsetsOf(batch: TestedBatch, path: readonly string[]): Uint16Array | undefined {
  return batch.statisticsIndex.get(statisticKey(path));
}

/** One statistic of every file. NaN where it is missing. */
export function readStatistic(batch: TestedBatch, path: readonly string[], parse: ValueParser): Float64Array {
  const values = new Float64Array(batch.count).fill(NaN);
  const offsets = offsetsOf(batch, path);
  if (!offsets) return values;
  const { starts, lengths } = batch.stats;
  const bytes = bufferOf(batch.stats.bytes);
  for (let row = 0; row < values.length; row++) {
    const start = starts[row]!;
    if (offsets[row] !== 0) values[row] = parse(bytes, start + offsets[row]!, start + lengths[row]!);
  }
  return values;
}

/**
 * Whether each file may have values, and may have nulls. Only a null count of none or of all rows proves
 * anything, and those two hold also where bounds are not tight. -1 for a file that claims to have no rows:
 * some writers put that as a placeholder, so nothing else in its statistics counts.
 */
export function presenceOf(batch: TestedBatch, { physicalPath }: StatisticsColumn): Int8Array {
  return remembered(batch, ['presence', physicalPath], () => {
    const records = remembered(batch, ['records'], () => readStatistic(batch, ['numRecords'], numberAt));
    const nulls = readStatistic(batch, ['nullCount', ...physicalPath], numberAt);
    const minimums = offsetsOf(batch, ['minValues', ...physicalPath]);
    const bytes = batch.stats.bytes;
    const presence = new Int8Array(batch.count).fill(HAS_VALUES | HAS_NULLS);
    for (let row = 0; row < presence.length; row++) {
      if (records[row]! <= 0) presence[row] = -1;
      else if (nulls[row] === 0) presence[row] = HAS_VALUES;
      else if (nulls[row] === records[row]) {
        const hasMinimum = minimums?.[row] && bytes[batch.stats.starts[row]! + minimums[row]!] !== LETTER_N;
        if (!hasMinimum) presence[row] = HAS_NULLS;
      }
    }
    return presence;
  });
}
