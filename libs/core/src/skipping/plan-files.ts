import type { Expr } from '#lib/expr';
import type { TableSchema } from '../schema/table-schema.js';
import { BatchReader } from '../snapshot/columns/batch-reader.js';
import type { FileSet } from '../snapshot/file-set.js';
import type { FilePlan, PlannedFile } from './file-plan.js';
import { FileTests } from './file-test.js';
import { MAY_BE_TRUE } from './outcomes.js';

export function planFiles({ segments, tableUrl }: FileSet, schema: TableSchema, predicate: Expr): FilePlan {
  const test = new FileTests(schema).of(predicate);
  let [total, kept, always] = [0, 0, 0];
  const tested = segments.map(({ batch, dead, liveCount }) => {
    const outcomes = test(batch);
    total += liveCount;
    for (let row = 0; row < outcomes.length; row++) {
      if (dead?.[row]) outcomes[row] = 0;
      if (outcomes[row]! & MAY_BE_TRUE) kept++;
      if (outcomes[row] === MAY_BE_TRUE) always++;
    }
    return { batch, outcomes };
  });

  function* files(): Iterable<PlannedFile> {
    for (const { batch, outcomes } of tested) {
      const reader = new BatchReader(batch, tableUrl);
      for (let row = 0; row < outcomes.length; row++) {
        if (!(outcomes[row]! & MAY_BE_TRUE)) continue;
        const verdict = outcomes[row] === MAY_BE_TRUE ? 'always' : 'maybe';
        yield Object.assign(reader.fileAt(row), { verdict } as const);
      }
    }
  }
  return { total, never: total - kept, always, maybe: kept - always, files };
}
