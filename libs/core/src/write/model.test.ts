import { expect, it } from 'vitest';
import { Coverage, seeds, THOROUGH } from '../../../../test/properties/random.fixture.js';
import { readChanges, toObjects } from '../index.js';
import { copyWithCheckpointOnly, Model, OPERATIONS, type Row } from './model.fixture.js';
import { FEED, filesOf, read, useWriting } from './writing.fixture.js';

const STEPS = THOROUGH ? 30 : 12;
const VARIANTS: Record<string, string>[] = [
  FEED,
  {
    ...FEED,
    'delta.columnMapping.mode': 'id',
    'delta.enableRowTracking': 'true',
    'delta.checkpointPolicy': 'v2',
  },
  { 'delta.checkpoint.writeStatsAsStruct': 'true', 'delta.checkpoint.writeStatsAsJson': 'false' },
];

const coverage = new Coverage<string>(OPERATIONS);
const { lakehouse, newPath } = useWriting();
const textOf = ({ id, p, s, tag = null }: Row) => JSON.stringify([id, p, s, tag]);

/** A version's changes must lead from the rows before it to its own. */
async function expectFeed({ table, versions }: Model, version: number) {
  const [before, after] = [versions[version - 1]!, versions[version]!];
  // The feed refuses a version that drops a column.
  if (before.hasTag && !after.hasTag) return;
  const changes = await toObjects((await readChanges(table, { from: version, to: version })).read());
  const of = (types: RegExp) => changes.filter((row) => types.test(String(row._change_type))) as Row[];
  expect([...before.rows, ...of(/insert|post/)].map(textOf).sort()).toEqual(
    [...after.rows, ...of(/delete|pre/)].map(textOf).sort(),
  );
}

it.for(seeds(3, 36))(
  'every version holds the rows of the model (seed %i)',
  { timeout: 120_000 },
  async (seed) => {
    const properties = VARIANTS[seed % VARIANTS.length]!;
    const model = await Model.start(lakehouse, newPath(), seed, properties);
    const { table, versions, steps } = model;
    for (let step = 0; step < STEPS; step++) {
      const { result, expectedCount } = await model.step();
      coverage.note(steps.at(-1)!, result.committed);
      expect(await read(table), steps.join()).toEqual(model.current);
      expect(result, steps.join()).toMatchObject({
        rowCount: expectedCount,
        version: versions.length - 1,
        warnings: [],
      });
      if (result.committed && 'delta.enableChangeDataFeed' in properties)
        await expectFeed(model, result.version);
      const counted = (await filesOf(table)).reduce((sum, file) => sum + file.numRecords!, 0);
      expect(counted).toBe(model.current.length);
    }
    for (const [version, { rows }] of versions.entries()) {
      expect(await read(table, version)).toEqual(rows);
      if (version === 0 || version % 3 !== 0) continue;
      expect(await read(lakehouse.table(copyWithCheckpointOnly(table, version, newPath())))).toEqual(rows);
    }
  },
);

it('has committed every kind of operation', () => {
  expect(coverage.missed).toEqual([]);
});
