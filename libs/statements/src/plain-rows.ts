import { type Rows, textOf } from '#lib/core';
import { type DataType, formatScalar, type Scalar, type Value } from '#lib/expr';

const FORMATTED = new Set(['decimal', 'date', 'timestamp', 'timestamp_ntz']);
const NESTED = new Set(['array', 'map', 'struct', 'variant']);

/** For protocols with few types: decimals and times become the text that a cast gives, and nested values JSON. */
export async function* plainRows(rows: Rows): AsyncIterable<Scalar[][]> {
  for await (const batch of rows.values())
    yield batch.map((row) => rows.columns.map(({ type }, i) => plainValue(type, row[i] ?? null)));
}

function plainValue(type: DataType, value: Value): Scalar {
  if (value === null) return null;
  if (NESTED.has(type.kind)) return textOf(type, value);
  return FORMATTED.has(type.kind) ? formatScalar(type, value as Scalar) : (value as Scalar);
}
