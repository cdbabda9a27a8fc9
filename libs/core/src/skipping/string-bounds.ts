import type { Scalar } from '#lib/expr';
import { deltaProperty } from '../schema/table-schema.js';
import type { TestedBatch } from '../snapshot/columns/file-batch.js';
import { parseString } from '../snapshot/columns/statistics-index.js';
import { bufferOf } from '../snapshot/columns/text-column.js';
import { offsetsOf, type StatisticsColumn } from './column-statistics.js';
import type { Ranks } from './ranks.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const USUAL_PREFIX_LENGTH = 32;

/** Sorts after every byte of UTF-8, so `prefix + BEYOND` is above all strings that begin with the prefix. */
export const BEYOND = '\xff';

/** What writers put at the end of a cut string, to round it up or in place of half a character. */
const CUT_MARKS = ['\uFFFD', '\u{10FFFF}', '\x7f', '?'].map((mark) => Buffer.from(mark));
const ENDS_A_MARK = new Uint8Array(256).map((_, byte) =>
  Number(CUT_MARKS.some((mark) => mark.at(-1) === byte)),
);

/** One character for each UTF-8 byte, which makes JavaScript's order that of Delta. */
export function byteString(text: string): string {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString('latin1');
}

export function stringPoints(values: readonly Scalar[]): string[] {
  const sorted = values.map((value) => byteString(String(value))).sort();
  return sorted.filter((value, index) => value !== sorted[index - 1]);
}

/** Strings of this length may have been cut. */
export function prefixLengthOf(properties: ReadonlyMap<string, string>): number {
  const configured = deltaProperty(properties, 'delta.dataSkippingStringPrefixLength') ?? USUAL_PREFIX_LENGTH;
  return Math.min(Number(configured) || 0, USUAL_PREFIX_LENGTH);
}

/** The bytes of one bound. It is reused for every file, since there may be millions. */
class Bound {
  bytes: Uint8Array = new Uint8Array();
  start = 0;
  end = 0;
  isMarked = false;

  /** A missing bound becomes the empty prefix, which rules nothing out. */
  read(json: Buffer, fileStart: number, offset: number | undefined): void {
    const start = fileStart + (offset ?? 0) + 1;
    this.bytes = json;
    this.start = this.end = start;
    this.isMarked = !offset || json[start - 1] !== QUOTE;
    if (this.isMarked) return;
    let isEscaped = false;
    let end = start;
    for (; end < json.length && json[end] !== QUOTE; end++) {
      if (json[end] !== BACKSLASH) continue;
      isEscaped = true;
      end++;
    }
    this.end = end;
    if (isEscaped) {
      const text = parseString(json.toString('utf8', start - 1, end + 1));
      this.bytes = Buffer.from(text ?? '');
      [this.start, this.end, this.isMarked] = [0, this.bytes.length, text === undefined];
    }
    while (this.end > this.start && ENDS_A_MARK[this.bytes[this.end - 1]!] === 1 && this.dropMark()) {
      this.isMarked = true;
    }
  }

  equals(other: Bound): boolean {
    const length = this.end - this.start;
    if (length !== other.end - other.start) return false;
    for (let at = 0; at < length; at++) {
      if (this.bytes[this.start + at] !== other.bytes[other.start + at]) return false;
    }
    return true;
  }

  /** With `asPrefix`, the rank of what lies just beyond all strings that begin with this one. */
  rankAmong(points: readonly string[], asPrefix: boolean): number {
    let first = 0;
    for (let end = points.length; first < end;) {
      const middle = (first + end) >>> 1;
      const order = this.compare(points[middle]!, asPrefix);
      if (order === 0) return 2 * middle + 1;
      if (order > 0) first = middle + 1;
      else end = middle;
    }
    return 2 * first;
  }

  private compare(point: string, asPrefix: boolean): number {
    const length = this.end - this.start;
    const shared = Math.min(length, point.length);
    for (let at = 0; at < shared; at++) {
      const order = this.bytes[this.start + at]! - point.charCodeAt(at);
      if (order !== 0) return order;
    }
    if (!asPrefix || length > point.length) return length - point.length;
    return point[length] === BEYOND ? -1 : 1;
  }

  private dropMark(): boolean {
    const own = this.bytes.subarray(this.start, this.end);
    const found = CUT_MARKS.find((mark) => mark.equals(own.subarray(-mark.length)));
    this.end -= found?.length ?? 0;
    return found !== undefined;
  }
}

/** A maximum is taken as a prefix, unless it equals the minimum and is too short to have been cut. */
export function stringRanks(
  batch: TestedBatch,
  { physicalPath, isCollated }: StatisticsColumn,
  points: readonly string[],
  prefixLength: number,
): Ranks {
  const low = new Int32Array(batch.count);
  const high = new Int32Array(batch.count).fill(2 * points.length);
  if (isCollated) return { low, high };
  const minimums = offsetsOf(batch, ['minValues', ...physicalPath]);
  const maximums = offsetsOf(batch, ['maxValues', ...physicalPath]);
  const json = bufferOf(batch.stats.bytes);
  const [minimum, maximum] = [new Bound(), new Bound()];
  for (let row = 0; row < batch.count; row++) {
    minimum.read(json, batch.stats.starts[row]!, minimums?.[row]);
    maximum.read(json, batch.stats.starts[row]!, maximums?.[row]);
    const isWhole =
      !minimum.isMarked &&
      !maximum.isMarked &&
      maximum.end - maximum.start < prefixLength &&
      maximum.equals(minimum);
    const lowRank = minimum.rankAmong(points, false);
    const highRank = isWhole ? lowRank : maximum.rankAmong(points, true);
    if (lowRank > highRank) continue;
    low[row] = lowRank;
    high[row] = highRank;
  }
  return { low, high };
}
