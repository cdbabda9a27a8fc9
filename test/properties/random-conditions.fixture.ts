import type { Policy, TagTest, World } from '../reference/world.js';
import { namesIn } from './random-world.fixture.js';
import { Random } from './random.fixture.js';

/** Seeds from here on are for worlds with conditions. */
export const WITH_CONDITIONS = 100_000;

export const withConditionsFrom = (seed: number): number => WITH_CONDITIONS + seed;

/** Gives some of the world's policies TO, WHEN and MATCH COLUMNS. */
export function withConditions(world: World, seed: number): World {
  const random = new Random(seed + 0.5e6);
  const test = (keys: readonly string[], depth = 2): TagTest => {
    const op = depth === 0 ? 'tag' : random.pick(['tag', 'NOT', 'AND', 'OR'] as const);
    if (op === 'tag') return { op, key: random.pick(keys), value: random.pick(['x', 'y', null, null]) };
    if (op === 'NOT') return { op, test: test(keys, depth - 1) };
    return { op, left: test(keys, depth - 1), right: test(keys, depth - 1) };
  };
  const onColumn = (): TagTest => test(['pii', 'class']);
  const onTable = (): TagTest =>
    random.chance(0.6)
      ? test(['class'])
      : {
          op: random.pick(['AND', 'OR'] as const),
          left: test(['class'], 1),
          right: { op: 'column', test: onColumn() },
        };
  const clauses = (): Pick<Policy, 'to' | 'when'> => ({
    to: random.chance(0.4)
      ? random.several(1, 2, () => random.pick([...namesIn(world), 'everyone']))
      : undefined,
    when: random.chance(0.4) ? onTable() : undefined,
  });
  return {
    ...world,
    filters: world.filters.map((filter) => ({ ...filter, ...clauses() })),
    masks: world.masks.map((mask) => ({
      ...mask,
      ...clauses(),
      ...(mask.column === undefined &&
        random.chance(0.6) && {
          withTags: random.chance(0.2) ? mask.withTags : {},
          matchColumns: onColumn(),
        }),
    })),
  };
}
