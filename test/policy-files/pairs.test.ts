import { expect, test } from 'vitest';
import type { Caller } from '#lib/audit';
import { PolicyFolders } from '#lib/policy-apply';
import type { AccessChange } from '#lib/policy-files';
import { Stage } from '../properties/installed-world.fixture.js';
import { withConditionsFrom } from '../properties/random-conditions.fixture.js';
import { namesIn, randomRow } from '../properties/random-world.fixture.js';
import { Coverage, Random, seeds } from '../properties/random.fixture.js';
import { sqlOf } from '../reference/expression.js';
import { holds, mayRead, usesContainers } from '../reference/privileges.js';
import { filtersOn } from '../reference/reach.js';
import { viewOf, type View } from '../reference/view.js';
import { cellAt, flatten, MAPPING_TABLE, tablesOf } from '../reference/world.js';
import type { Row, Securable, Table, User, World } from '../reference/world.js';
import { filesOf, randomPair } from './world-files.fixture.js';

/** From here, a few pairs meet every kind of change. */
const FIRST_PAIR = 4;

const stage = new Stage();
const coverage = new Coverage([
  'gain',
  'loss',
  'WIDER',
  'NARROWER',
  'CHANGED',
  'column',
  'restricted writer',
]);

function viewIn(world: World, user: User, name: string): View | undefined {
  const table = tablesOf(world).find((each) => each.name === name);
  const view = table && mayRead(world, user, table) ? viewOf(world, user, table) : undefined;
  return view?.unbound.length === 0 ? view : undefined;
}

function powersIn(world: World, user: User, object: Securable): string[] {
  const uses = object.kind === 'TABLE' ? ['MODIFY'] : ['READ VOLUME', 'WRITE VOLUME'];
  return [
    ...(viewIn(world, user, object.name) ? ['SELECT'] : []),
    ...uses.filter(
      (privilege) => usesContainers(world, user, object) && holds(world, user, privilege, object),
    ),
    ...(holds(world, user, 'MANAGE', object) ? ['MANAGE'] : []),
  ];
}

/** The plan's word on rows and columns, against what the reference makes of many rows. */
function compareViews(
  table: Table,
  old: View,
  next: View,
  rows: readonly Row[],
  change: AccessChange | undefined,
): void {
  const direction = change?.rows ?? 'SAME';
  if (rows.some((row) => !old.shows(row) && next.shows(row)))
    expect(['WIDER', 'CHANGED']).toContain(direction);
  if (rows.some((row) => old.shows(row) && !next.shows(row)))
    expect(['NARROWER', 'CHANGED']).toContain(direction);
  if (direction !== 'SAME') coverage.note(direction, true);

  for (const { path } of flatten(table.columns).filter(({ type }) => type !== 'struct')) {
    const valuesIn = (view: View) =>
      JSON.stringify(
        rows.map((row) =>
          cellAt(
            view.mask(row, (text) => `#${text}`),
            path,
          ),
        ),
      );
    const kindsIn = (view: View) =>
      [path, path.split('.')[0]!].map((each) => view.treatments.get(each)?.masking.kind);
    const [was, is] = [kindsIn(old), kindsIn(next)];
    const reported = change?.columns.find(({ name }) => name === path);
    coverage.note('column', reported);
    if (valuesIn(old) !== valuesIn(next) || was.includes('HIDE') !== is.includes('HIDE'))
      expect(reported, path).toBeDefined();
    if (![...was, ...is].some(Boolean)) expect(reported, path).toBeUndefined();
    if (!reported) continue;
    expect([reported.before === 'HIDDEN', reported.after === 'HIDDEN']).toEqual([
      was.includes('HIDE'),
      is.includes('HIDE'),
    ]);
    if (!was.some(Boolean)) expect(reported).toMatchObject({ before: 'CLEAR', direction: 'NARROWER' });
    if (!is.some(Boolean)) expect(reported).toMatchObject({ after: 'CLEAR', direction: 'WIDER' });
  }
}

function compareWithReference(
  before: World,
  after: World,
  access: readonly AccessChange[],
  random: Random,
): void {
  for (const object of before.securables.filter(({ kind }) => kind === 'TABLE' || kind === 'VOLUME')) {
    for (const user of before.users) {
      const [change, another] = access.filter(
        (each) => each.principals.includes(user.name) && each.objects.includes(object.name),
      );
      const [had, has] = [powersIn(before, user, object), powersIn(after, user, object)];
      expect(another).toBeUndefined();
      expect(
        { gained: change?.gained ?? [], lost: change?.lost ?? [] },
        `${user.name} on ${object.name}`,
      ).toEqual({
        gained: has.filter((power) => !had.includes(power)),
        lost: had.filter((power) => !has.includes(power)),
      });
      coverage.note('gain', change?.gained.length);
      coverage.note('loss', change?.lost.length);
      coverage.note('restricted writer', change?.restrictsWriter);
      expect(
        change?.restrictsWriter === true && !has.includes('MODIFY'),
        'restricts one who cannot write',
      ).toBe(false);
      const [old, next] = [viewIn(before, user, object.name), viewIn(after, user, object.name)];
      if (object.kind !== 'TABLE' || !old || !next) continue;
      const rows = random.several(60, 60, () => randomRow(random, object.columns, namesIn(before)));
      compareViews(object, old, next, rows, change);
      const wroteFreely =
        !had.includes('MODIFY') || (old.treatments.size === 0 && filtersOn(before, object).length === 0);
      const losesRows = has.includes('MODIFY') && wroteFreely && !rows.every(next.shows);
      expect(losesRows && !change?.restrictsWriter, 'misses a restricted writer').toBe(false);
    }
  }
}

async function expectReadsOf(world: World, callers: readonly Caller[]): Promise<void> {
  for (const table of tablesOf(world)) {
    for (const [index, user] of world.users.entries()) {
      const view = viewIn(world, user, table.name);
      if (view?.columns.length === 0) continue;
      const outcome = await stage.run(callers[index]!, `SELECT * FROM ${table.name}`);
      expect('rows' in outcome ? [outcome.columns, outcome.rows.length] : undefined).toEqual(
        view && [view.columns, table.commits.flat().filter(view.shows).length],
      );
    }
  }
}

test.each([...seeds(6, 150), ...seeds(3, 60).map(withConditionsFrom)])(
  'pair %i: the plan tells what the reference does, and apply gets there',
  async (seed) => {
    const [before, after] = randomPair(seed + FIRST_PAIR);
    const folders = stage.weir.service(PolicyFolders);
    const { admin } = stage;
    const usesMapping = ({ filters }: World) =>
      filters.some(({ condition }) => sqlOf(condition).includes(MAPPING_TABLE));
    const target = usesMapping(before)
      ? after
      : {
          ...after,
          filters: after.filters.filter((filter) => !usesMapping({ ...after, filters: [filter] })),
        };
    const request = { files: filesOf(target, 'pair'), allowEmpty: true };

    await stage.within(before, async (callers) => {
      const exported = await folders.export(admin, { name: 'pair' });
      const files = exported.filter(({ path }) => path.endsWith('.yaml'));
      expect(await folders.plan(admin, { files })).toMatchObject({ valid: true, changes: [], access: [] });

      const plan = await folders.plan(admin, request);
      expect(plan.problems.filter(({ severity }) => severity === 'ERROR')).toEqual([]);
      compareWithReference(before, target, plan.access, new Random(seed));

      try {
        await folders.apply(admin, { ...request, fingerprint: plan.fingerprint! });
        expect(await folders.plan(admin, request)).toMatchObject({
          valid: true,
          changes: [],
          access: [],
          drift: [],
        });
        await expectReadsOf(target, callers);
      } finally {
        await folders.release(admin, 'pair').catch(() => undefined);
      }
    });
  },
);

test('the pairs met every kind of change', () => {
  expect(coverage.missed).toEqual([]);
});
