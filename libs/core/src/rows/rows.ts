import { WeirError } from '#lib/errors';
import type { Value } from '#lib/expr';
import type { Column } from '../engine/layer.js';

const FORMATS = ['json', 'jsonl', 'csv', 'parquet', 'arrow'] as const;

/**
 * `json` is an array of objects. Integers and decimals are bare numbers with all their digits.
 * `arrow` is an IPC stream, each chunk of which is one message: the schema, a batch, or the end.
 */
export type Format = (typeof FORMATS)[number];

/** A lazy result: nothing runs until it is consumed, and leaving the loop frees everything. */
export interface Rows {
  readonly columns: readonly Column[];
  /** The rows that the latest pass has produced so far. */
  readonly rowCount: number;
  /** Batches of rows, each with one value for each column. */
  values(): AsyncIterable<Value[][]>;
  /** No byte comes before the first row is known, and a failure after that is thrown. */
  encode(format: Format): AsyncIterable<Uint8Array>;
  /** Gives the number of rows. A failure leaves the path as it was. */
  writeParquet(path: string): Promise<number>;
}

export function assertFormat(format: string): asserts format is Format {
  if (!(FORMATS as readonly string[]).includes(format)) {
    const suggestion = `Use one of ${FORMATS.join(', ')}.`;
    throw new WeirError('INVALID_ARGUMENT', `There is no format named '${format}'`, { suggestion });
  }
}
