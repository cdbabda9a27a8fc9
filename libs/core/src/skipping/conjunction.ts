import type { TestedBatch } from '../snapshot/columns/file-batch.js';
import { AND, combine, MAY_BE_FALSE, MAY_BE_TRUE, type Outcomes } from './outcomes.js';
import type { FileTest } from './partition-test.js';

/** Where at most this share of a batch is undecided, testing those files alone beats using its kept bounds. */
const FEW = 1 / 16;

/** AND. Once few files are left, the later tests decode the statistics of those alone. */
export function conjunction(tests: readonly FileTest[]): FileTest {
  return (batch) => {
    const outcomes = new Uint8Array(batch.count).fill(MAY_BE_TRUE);
    for (const [position, test] of tests.entries()) {
      const rows = undecided(outcomes, batch.count * FEW);
      if (rows?.length === 0) break;
      if (rows) {
        const later = conjunction(tests.slice(position))(someOf(batch, rows));
        combine(AND, picked(outcomes, rows), later).forEach((set, index) => (outcomes[rows[index]!] = set));
        break;
      }
      combine(AND, outcomes, test(batch));
    }
    return outcomes;
  };
}

function undecided(outcomes: Outcomes, most: number): number[] | undefined {
  const rows: number[] = [];
  for (let row = 0; row < outcomes.length; row++) {
    if (outcomes[row] !== MAY_BE_FALSE && rows.push(row) > most) return undefined;
  }
  return rows;
}

function picked<T extends Uint8Array | Uint16Array | Uint32Array>(values: T, rows: readonly number[]): T {
  return values.subarray(0, rows.length).map((_, index) => values[rows[index]!]!) as T;
}

function someOf(batch: TestedBatch, rows: readonly number[]): TestedBatch {
  const { stats, statisticsIndex, partitions, partitionCodes } = batch;
  return {
    count: rows.length,
    partitions,
    partitionCodes: picked(partitionCodes, rows),
    stats: { bytes: stats.bytes, starts: picked(stats.starts, rows), lengths: picked(stats.lengths, rows) },
    statisticsIndex: new Map([...statisticsIndex].map(([key, offsets]) => [key, picked(offsets, rows)])),
  };
}
