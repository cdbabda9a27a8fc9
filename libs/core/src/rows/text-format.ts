import type { Column } from '../engine/layer.js';
import type { Format } from './rows.js';

export type TextFormat = Exclude<Format, 'parquet' | 'arrow'>;

/** A CSV field is quoted where it is empty, which tells it from NULL, or would otherwise be misread. */
export const QUOTED_CHARACTERS = ['"', ',', '\r', '\n', '\uFEFF'];
export const NEEDS_QUOTES = `^$|[${QUOTED_CHARACTERS.join('')}]`;
const needsQuotes = new RegExp(NEEDS_QUOTES);

export function csvField(text: string): string {
  return needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvHeader(columns: readonly Column[]): string {
  return columns.map(({ name }) => csvField(name)).join(',');
}

/** What stands around and between the cells of one row. */
export interface RowPattern {
  /** One text for each column. */
  readonly before: readonly string[];
  readonly end: string;
}

/** In a JSON array every row begins with a comma, and `framed` drops the first. */
export function rowPattern(format: TextFormat, columns: readonly Column[]): RowPattern {
  if (format === 'csv') return { before: columns.map((_, i) => (i > 0 ? ',' : '')), end: '\n' };
  const start = format === 'json' ? ',{' : '{';
  const before = columns.map(({ name }, i) => `${i > 0 ? ',' : start}${JSON.stringify(name)}:`);
  return { before, end: format === 'json' ? '}' : '}\n' };
}

/** Adds the header or the brackets. They wait for the first row, so an early failure sends nothing. */
export async function* framed(
  format: TextFormat,
  columns: readonly Column[],
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const header = columns.length > 0 ? `${csvHeader(columns)}\n` : '';
  const opening = { json: '[', jsonl: '', csv: header }[format];
  let isOpen = false;
  for await (const chunk of chunks) {
    yield isOpen ? chunk : Buffer.concat([Buffer.from(opening), chunk.subarray(format === 'json' ? 1 : 0)]);
    isOpen = true;
  }
  const rest = (isOpen ? '' : opening) + (format === 'json' ? ']' : '');
  if (rest !== '') yield Buffer.from(rest);
}
