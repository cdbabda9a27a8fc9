import { bufferOf, type TextColumn, viewOf } from './text-column.js';

/**
 * For each statistic, where its value begins within each file's JSON text, or 0 where the file lacks it. The
 * index knows no types, so it outlives schema changes.
 */
export type StatisticsIndex = ReadonlyMap<string, Uint16Array>;

export function statisticKey(path: readonly string[]): string {
  return JSON.stringify(path);
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const SPACE = 0x20;
const MOST_REMEMBERED_GAPS = 32;

/** The place after a statistic's value, or before the first. */
interface Place {
  readonly path: readonly string[];
  readonly offsets: Uint16Array | undefined;
  readonly gaps: Gap[];
}

/** The text from one value to the next, such as `},"maxValues":{"id":`. The last one leads nowhere. */
interface Gap {
  readonly start: number;
  readonly length: number;
  readonly next: Place | undefined;
}

/**
 * Files of one table have nearly the same text between their values. So that text is parsed the first time
 * it is met, and from then on only compared.
 */
export function indexStatistics(stats: TextColumn): StatisticsIndex {
  const scanner = new Scanner(stats);
  for (let row = 0; row < stats.starts.length && stats.bytes.length > 0; row++) {
    if (stats.lengths[row] !== 0 && !scanner.scan(row)) {
      for (const offsets of scanner.index.values()) offsets[row] = 0;
    }
  }
  return scanner.index;
}

/** Where the JSON value that begins at `at` ends. */
export function endOfValue(bytes: Uint8Array, at: number, end: number): number {
  if (bytes[at] === QUOTE) {
    for (at++; at < end; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at + 1;
      if (byte === BACKSLASH) at++;
    }
    return end;
  }
  if (bytes[at] === OPEN_BRACKET) {
    for (at++; at < end && bytes[at] !== CLOSE_BRACKET;) {
      at = bytes[at] === QUOTE || bytes[at] === OPEN_BRACKET ? endOfValue(bytes, at, end) : at + 1;
    }
    return Math.min(at + 1, end);
  }
  for (; at < end; at++) {
    const byte = bytes[at]!;
    if (byte === COMMA || byte === CLOSE_BRACE || byte <= SPACE) break;
  }
  return at;
}

class Scanner {
  readonly index = new Map<string, Uint16Array>();
  private readonly places = new Map<string, Place>();
  private readonly first: Place = { path: [], offsets: undefined, gaps: [] };
  private readonly bytes: Buffer;
  private readonly view: DataView;

  constructor(private readonly stats: TextColumn) {
    this.bytes = bufferOf(stats.bytes);
    this.view = viewOf(stats.bytes);
  }

  /** False where the text is not a whole JSON object. */
  scan(row: number): boolean {
    const { view } = this;
    const start = this.stats.starts[row]!;
    const end = start + this.stats.lengths[row]!;
    for (let at = start, place = this.first; ;) {
      let gap = place.gaps[0];
      if (!gap || !liesAt(view, gap, at, end)) gap = this.otherGap(place, at, end);
      if (!gap) return false;
      if (!gap.next) return true;
      place = gap.next;
      at += gap.length;
      if (place.offsets && at - start <= 0xffff) place.offsets[row] = at - start;
      at = this.endOfValue(at, end);
    }
  }

  /** A quicker `endOfValue` for numbers and for strings without escapes, which are nearly all values. */
  private endOfValue(start: number, end: number): number {
    const { view } = this;
    const first = view.getUint8(start);
    let at = start + 1;
    if (first === QUOTE) {
      while (at + 4 <= end && !hasQuoteOrBackslash(view.getInt32(at, true))) at += 4;
      for (; at < end; at++) {
        const byte = view.getUint8(at);
        if (byte === QUOTE) return at + 1;
        if (byte === BACKSLASH) break;
      }
    } else if (first !== OPEN_BRACKET) {
      for (at = start; at < end; at++) {
        const byte = view.getUint8(at);
        if (byte === COMMA || byte === CLOSE_BRACE || byte <= SPACE) return at;
      }
    }
    return endOfValue(this.bytes, start, end);
  }

  private otherGap(place: Place, at: number, end: number): Gap | undefined {
    for (const gap of place.gaps) if (liesAt(this.view, gap, at, end)) return gap;
    return this.learnGap(place, at, end);
  }

  private learnGap(place: Place, start: number, end: number): Gap | undefined {
    const { bytes } = this;
    // One name for each object that is open. The innermost is a placeholder until its key has been read.
    const path = [...place.path];
    let expected: 'value' | 'key' | 'separator' = place === this.first ? 'value' : 'separator';
    let at = start;
    for (; at < end; at++) {
      const byte = bytes[at]!;
      if (byte <= SPACE) continue;
      if (expected === 'value') {
        if (byte !== OPEN_BRACE) break;
        path.push('');
        expected = 'key';
      } else if (path.length === 0) {
        return undefined;
      } else if (byte === CLOSE_BRACE) {
        path.pop();
        expected = 'separator';
      } else if (expected === 'separator') {
        if (byte !== COMMA) return undefined;
        expected = 'key';
      } else {
        const colon = bytes.indexOf(':', endOfValue(bytes, at, end));
        const key = colon > 0 && colon < end ? parseString(bytes.toString('utf8', at, colon)) : undefined;
        if (key === undefined) return undefined;
        path[path.length - 1] = key;
        at = colon;
        expected = 'value';
      }
    }
    const isLast = at === end;
    if (isLast !== (path.length === 0)) return undefined;
    const gap = { start, length: at - start, next: isLast ? undefined : this.placeAfter(path) };
    if (place.gaps.length < MOST_REMEMBERED_GAPS) place.gaps.push(gap);
    return gap;
  }

  private placeAfter(path: readonly string[]): Place {
    const key = statisticKey(path);
    let place = this.places.get(key);
    if (!place) {
      // Files that each name other columns must not make the index far bigger than the text.
      const count = this.stats.starts.length;
      const hasRoom = this.index.size * count < this.bytes.length + 2 ** 24;
      place = { path, offsets: hasRoom ? new Uint16Array(count) : undefined, gaps: [] };
      if (place.offsets) this.index.set(key, place.offsets);
      this.places.set(key, place);
    }
    return place;
  }
}

function liesAt(view: DataView, gap: Gap, at: number, end: number): boolean {
  const after = at + gap.length;
  if (gap.next ? after >= end || !startsValue(view.getUint8(after)) : after !== end) return false;
  return sameBytes(view, gap.start, at, gap.length);
}

/** Eight bytes at a time where it can. Bytes that happen to spell NaN only make it parse them again. */
function sameBytes(view: DataView, left: number, right: number, length: number): boolean {
  if (length >= 8) {
    const last = length - 8;
    for (let done = 0; done < last; done += 8) {
      if (view.getFloat64(left + done, true) !== view.getFloat64(right + done, true)) return false;
    }
    return view.getFloat64(left + last, true) === view.getFloat64(right + last, true);
  }
  for (let done = 0; done < length; done++) {
    if (view.getUint8(left + done) !== view.getUint8(right + done)) return false;
  }
  return true;
}

/** Tests four bytes at once: only a zero byte gains its top bit when 1 is taken from it. */
function hasQuoteOrBackslash(word: number): boolean {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  return (
    ((((quotes - 0x01010101) & ~quotes) | ((backslashes - 0x01010101) & ~backslashes)) & 0x80808080) !== 0
  );
}

function startsValue(byte: number): boolean {
  return byte !== OPEN_BRACE && byte > SPACE;
}

export function parseString(json: string): string | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'string' ? value : undefined;
  } catch {
    return undefined;
  }
}
