import type { ColumnMetaData } from 'hyparquet';
import { viewOf } from '../../snapshot/columns/text-column.js';
import type { Decompress } from './codecs.js';
import { type Page, pagesOf } from './pages.js';
import { toPlain, widthOf } from './plain-encoding.js';
import { readRuns } from './run-lengths.js';
import type { SchemaNode } from './schema-tree.js';

interface Spans {
  readonly starts: Uint32Array;
  readonly lengths: Uint32Array;
}

/**
 * One decoded column chunk. Values stay as bytes in one buffer, so that a million strings cost no more than
 * decompressing them.
 */
export class Column {
  readonly definitions: Uint8Array;
  /** Empty where the column is not repeated. */
  readonly repetitions: Uint8Array;
  /** Where each value that is not null begins in `bytes`. Values from the dictionary share their bytes. */
  readonly starts: Uint32Array;
  /** Empty where all values have one width. */
  readonly lengths: Uint32Array;
  bytes: Buffer;
  view: DataView;
  valueCount = 0;

  private readonly width: number;
  private readonly dictionaryTexts = new Map<number, string>();
  private dictionary: Spans = { starts: new Uint32Array(), lengths: new Uint32Array() };
  private dictionaryEnd = 0;
  private usedBytes = 0;
  private latestStart = -1;
  private latestText = '';

  constructor(
    readonly leaf: SchemaNode,
    file: Uint8Array,
    chunk: ColumnMetaData,
    decompress: Decompress,
  ) {
    const count = Number(chunk.num_values);
    this.width = widthOf(leaf.element);
    this.definitions = new Uint8Array(count);
    this.repetitions = new Uint8Array(leaf.repetition > 0 ? count : 0);
    this.starts = new Uint32Array(count);
    this.lengths = new Uint32Array(this.width > 0 ? 0 : count);
    this.bytes = Buffer.allocUnsafeSlow(Number(chunk.total_uncompressed_size));
    this.view = viewOf(this.bytes);

    const offsets = [chunk.dictionary_page_offset, chunk.data_page_offset].map(Number);
    const start = Math.min(...offsets.filter((offset) => offset > 0));
    const stored = file.subarray(start, start + Number(chunk.total_compressed_size));
    let filled = 0;
    for (const page of pagesOf(stored, leaf, decompress)) {
      if (page.isDictionary) this.readDictionary(page);
      else this.readValues(page, this.readLevels(page, filled));
      filled += page.isDictionary ? 0 : page.count;
    }
    if (filled !== count) throw new Error(`its column ${leaf.element.name} has the wrong length`);
  }

  lengthAt(value: number): number {
    return this.width || this.lengths[value]!;
  }

  bytesAt(value: number): Buffer {
    const start = this.starts[value]!;
    return this.bytes.subarray(start, start + this.lengthAt(value));
  }

  textAt(value: number): string {
    const start = this.starts[value]!;
    if (start === this.latestStart) return this.latestText;
    let text = this.dictionaryTexts.get(start);
    if (text === undefined) {
      text = this.bytes.toString('utf8', start, start + this.lengthAt(value));
      if (start <= this.dictionaryEnd) this.dictionaryTexts.set(start, text);
    }
    this.latestStart = start;
    this.latestText = text;
    return text;
  }

  /** For INT32 and INT64 columns. Rounded beyond 2^53. */
  integerAt(value: number): number {
    const start = this.starts[value]!;
    if (this.width === 4) return this.view.getInt32(start, true);
    return this.view.getInt32(start + 4, true) * 2 ** 32 + this.view.getUint32(start, true);
  }

  /** Returns how many values are not null. */
  private readLevels(page: Page, first: number): number {
    const { definition, repetition } = this.leaf;
    const end = first + page.count;
    if (!(end >= first && end <= this.definitions.length)) throw new Error('a page has too many values');
    if (repetition > 0)
      readRuns(page.repetitions, bitsFor(repetition), this.repetitions.subarray(first, end));
    if (definition === 0) return page.count;
    return readRuns(page.definitions, bitsFor(definition), this.definitions.subarray(first, end), definition);
  }

  private readDictionary(page: Page): void {
    this.dictionary = { starts: new Uint32Array(page.count), lengths: new Uint32Array(page.count) };
    this.store(toPlain(page, page.count, this.leaf.element), this.dictionary);
    this.dictionaryEnd = this.usedBytes;
  }

  private readValues(page: Page, count: number): void {
    if (count === 0) return;
    const starts = this.starts.subarray(this.valueCount, this.valueCount + count);
    const lengths = this.lengths.subarray(this.valueCount, this.valueCount + count);
    this.valueCount += count;
    if (page.encoding === 'RLE_DICTIONARY' || page.encoding === 'PLAIN_DICTIONARY') {
      readRuns(page.values.subarray(1), page.values[0] ?? 0, starts);
      lookUp(starts, this.dictionary.lengths, lengths);
      lookUp(starts, this.dictionary.starts, starts);
    } else {
      this.store(toPlain(page, count, this.leaf.element), { starts, lengths });
    }
  }

  private store(plain: Uint8Array, spans: Spans): void {
    const end = this.usedBytes + plain.length;
    if (end > this.bytes.length) {
      const grown = Buffer.allocUnsafeSlow(Math.ceil(end * 1.5));
      this.bytes.copy(grown, 0, 0, this.usedBytes);
      this.bytes = grown;
      this.view = viewOf(grown);
    }
    this.bytes.set(plain, this.usedBytes);
    if (locate(this.view, this.usedBytes, this.width, spans) > end) throw new Error('a page ends early');
    this.usedBytes = end;
  }
}

function bitsFor(highest: number): number {
  return 32 - Math.clz32(highest);
}

function lookUp(codes: Uint32Array, dictionary: Uint32Array, output: Uint32Array): void {
  for (let index = 0; index < output.length; index++) {
    const entry = dictionary[codes[index]!];
    if (entry === undefined) throw new Error('a value is missing from its dictionary');
    output[index] = entry;
  }
}

/** Finds the PLAIN values that begin at `at`, and returns where they end. */
function locate(view: DataView, at: number, width: number, { starts, lengths }: Spans): number {
  if (width > 0) {
    for (let index = 0; index < starts.length; index++) starts[index] = at + index * width;
    return at + starts.length * width;
  }
  for (let index = 0; index < starts.length; index++) {
    const length = view.getUint32(at, true);
    // Without their lengths, ASCII texts make a buffer that is all ASCII, which is quicker to decode.
    view.setUint32(at, 0);
    starts[index] = at + 4;
    lengths[index] = length;
    at += 4 + length;
  }
  return at;
}
