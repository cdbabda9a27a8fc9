import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import type { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';

export type ThriftObject = Parameters<typeof serializeTCompactProtocol>[1];

/** Longer bounds are cut, so that a footer's size has a bound. */
export const LONGEST_BOUND_BYTES = 64;
const LAST_ASCII = 0x7f;

/** Parquet's `Statistics`, as far as it is served. */
interface StoredStatistics {
  /** null_count */
  readonly field_3?: bigint;
  /** max_value and min_value */
  readonly field_5?: Uint8Array;
  readonly field_6?: Uint8Array;
  /** is_max_value_exact and is_min_value_exact */
  readonly field_7?: boolean;
  readonly field_8?: boolean;
}

interface StoredFooter {
  /** row_groups, columns, meta_data, statistics */
  readonly field_4: { field_1: { field_3?: { field_12?: StoredStatistics } }[] }[];
  /** column_orders, of which the first kind is the type's own order */
  readonly field_7?: { field_1?: object }[];
}

export type ChunkStatistics = (group: number, position: number) => ThriftObject | undefined;

/** Takes them from a footer's own bytes, since parsed metadata has rounded its decimals and timestamps. */
export function chunkStatisticsOf(footer: Uint8Array): ChunkStatistics {
  const view = new DataView(footer.buffer, footer.byteOffset, footer.byteLength);
  const stored = deserializeTCompactProtocol({ view, offset: 0 }) as unknown as StoredFooter;
  return (group, position) => {
    const statistics = stored.field_4[group]?.field_1[position]?.field_3?.field_12;
    if (!statistics) return undefined;
    const { field_3: nullCount, field_5: max, field_6: min } = statistics;
    const [upper, lower] = [max && shortened(max, 1), min && shortened(min, 0)];
    if (!upper || !lower || !stored.field_7?.[position]?.field_1) return { field_3: nullCount };
    return {
      field_3: nullCount,
      field_5: upper,
      field_6: lower,
      field_7: upper === max ? statistics.field_7 : false,
      field_8: lower === min ? statistics.field_8 : false,
    };
  };
}

/** Cuts after an ASCII character, which keeps text valid also when `step` is added to it. */
function shortened(bound: Uint8Array, step: 0 | 1): Uint8Array | undefined {
  if (bound.length <= LONGEST_BOUND_BYTES) return bound;
  const last = bound.subarray(0, LONGEST_BOUND_BYTES).findLastIndex((byte) => byte < LAST_ASCII);
  return last < 0 ? undefined : Uint8Array.of(...bound.subarray(0, last), bound[last]! + step);
}
