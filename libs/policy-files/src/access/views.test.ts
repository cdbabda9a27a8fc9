import { expect, test } from 'vitest';
import { Types } from '#lib/expr';
import { readSnapshot, testFiles, World, writeSnapshot, type State, type ViewRow } from '../index.js';
import { folderOf, OFFICE, planOf } from '../office.fixture.js';
import { planFiles } from '../plan/make-plan.js';
import { digestOf } from '../state/snapshot-file.js';

const MEMBER = "is_member('support')";
const NAMING_SUPPORT = {
  in_join: `SELECT id FROM people p JOIN units u ON p.country = u.country OR ${MEMBER}`,
  in_with: `WITH u AS (SELECT * FROM units WHERE ${MEMBER}) SELECT id FROM people ANTI JOIN u USING (country)`,
  in_subquery: `SELECT id FROM people WHERE country IN (SELECT country FROM units WHERE who = 'x' OR ${MEMBER})`,
  in_union: `SELECT id FROM people UNION ALL SELECT length(who) FROM units WHERE ${MEMBER}`,
  in_filter: `SELECT count(*) FILTER (WHERE ${MEMBER} OR id > 1) AS id FROM people, units`,
  in_having: `SELECT id FROM people, units GROUP BY id HAVING count(*) > 5 OR ${MEMBER}`,
  in_window: `SELECT rank() OVER (ORDER BY if(${MEMBER}, who, email)) AS id FROM people, units`,
  in_order: `SELECT id FROM people, units ORDER BY if(${MEMBER}, who, email) LIMIT 1`,
  in_time: `SELECT id FROM people TIMESTAMP AS OF if(${MEMBER}, '2020-01-01', '2021-01-01'), units`,
};

const VIEWS: Record<string, [bases: string, columns: string, sql: string]> = {
  desk: [
    'people',
    'id mail',
    `SELECT id, CASE WHEN is_member('support') THEN email ELSE '***' END AS mail FROM people
     WHERE is_member('support') OR country = 'NO'`,
  ],
  loud: ['desk', 'shout', 'SELECT upper(mail) AS shout FROM desk'],
  ids: ['people', 'id', 'SELECT id FROM people'],
  top: ['people', 'id', 'SELECT id FROM people ORDER BY id LIMIT 1'],
  homes: ['people', 'place', "SELECT home AS place FROM people WHERE current_user() = 'bo'"],
  joined: ['people units', 'email who', 'SELECT email, who FROM people JOIN units USING (country)'],
  keyed: ['people units', 'who', 'SELECT who FROM units JOIN people ON who = email'],
  padded: [
    'people units',
    'id',
    'SELECT id FROM people LEFT JOIN (SELECT country, 1 AS found FROM units) u USING (country) WHERE found IS NULL',
  ],
  counted: ['joined', 'who n', 'SELECT who, count(*) AS n FROM joined GROUP BY who'],
  lone: ['', 'secret', "SELECT 'x' AS secret WHERE is_member('support')"],
  ...Object.fromEntries(
    Object.entries(NAMING_SUPPORT).map(([name, sql]) => [name, ['people units', 'id', sql]]),
  ),
};

const WITH_VIEWS: State = {
  ...OFFICE,
  objects: [
    ...OFFICE.objects,
    ...Object.keys(VIEWS).map(
      (name) => ({ id: `c.s.${name}`, kind: 'VIEW', name, parentId: 'c.s', ownerId: 'admin' }) as const,
    ),
  ],
  views: Object.entries(VIEWS).map(([view, [bases, columns, sql]]): ViewRow => {
    const selected = columns.split(' ');
    const fields = selected.map((name) => ({ name, type: Types.void }));
    return {
      id: `c.s.${view}`,
      sources: (bases.match(/\w+/g) ?? []).map((name) => ({ id: `c.s.${name}` })),
      query: { sql, fields, selected },
    };
  }),
};

const USE = 'catalogs: {c: {grants: {everyone: [USE CATALOG, USE SCHEMA]}}}\ntags: {pii_type: }';
const TAGGED = 'tables: {c.s.people: {columns: {email: {tags: pii_type}, home.zip: {tags: pii_type}}}}';
const support = (members: string) => `groups: {support: [${members}]}`;
const open = (...views: string[]) =>
  `views: {${views.map((view) => `c.s.${view}: {grants: {ana: SELECT, bo: SELECT}}`).join(', ')}}`;
const onPeople = (body: string) => `tables: {c.s.people: {${body}}}`;

async function applied(texts: string[], state = WITH_VIEWS): Promise<State> {
  const { resolution } = await planFiles(
    folderOf(USE, TAGGED, ...texts),
    { world: new World(state) },
    () => [],
  );
  const saved = writeSnapshot({ takenAt: '', state: resolution!.target.state, drift: [] });
  return readSnapshot(saved, 'file').state;
}

const planBetween = async (before: string[], after: string[], state?: State) =>
  planOf(folderOf(USE, TAGGED, ...after), await applied(before, state));

const run = async (texts: string[], state = WITH_VIEWS) =>
  testFiles(folderOf(USE, TAGGED, ...texts), { world: new World(state) }, () =>
    Promise.reject(new Error('No engine is needed')),
  );

test('joining a group that a view names widens it, and the views on it', async () => {
  const views = open('desk', 'loud', 'ids');
  const rows = { rows: 'WIDER', rowsBefore: 'rows filtered by the view', rowsAfter: 'all rows' };
  const mail = { before: 'CONSTANT', direction: 'WIDER', sensitiveTags: ['pii_type'] };
  expect(await planBetween([views, support('')], [views, support('ana')])).toMatchObject({
    widens: true,
    access: [
      {
        principals: ['ana'],
        objects: ['c.s.desk'],
        ...rows,
        columns: [{ name: 'mail', after: 'CLEAR', ...mail }],
      },
      { objects: ['c.s.loud'], ...rows, columns: [{ name: 'shout', after: 'computed from email', ...mail }] },
    ],
  });
  expect(await planBetween([views, support('ana')], [views, support('')])).toMatchObject({
    widens: false,
    access: [{ rows: 'NARROWER' }, { rows: 'NARROWER' }],
  });
});

test('a plan lists only the columns that a view has, and tells its readers apart', async () => {
  expect((await planBetween([], [open('ids', 'homes')])).access).toMatchObject([
    { principals: ['ana'], objects: ['c.s.homes'], rowsAfter: 'no rows' },
    { principals: ['bo'], rowsAfter: 'all rows', columns: [{ name: 'place' }, { name: 'place.zip' }] },
    { principals: ['ana', 'bo'], objects: ['c.s.ids'], gained: ['SELECT'], columns: [] },
  ]);
  const masked = onPeople('masks: {m: {column: email, using: HASH, except: admins}}');
  expect((await planBetween([open('ids'), masked], [open('ids')])).access).toEqual([]);
});

test('a mask changes the rows of a view that filters on its column, and a filter those of a LIMIT', async () => {
  const views = [open('desk', 'top'), support('')];
  const changes = async (body: string) => (await planBetween(views, [...views, onPeople(body)])).access;
  expect(await changes(`masks: {m: {column: country, as: "'NO'", except: admins}}`)).toMatchObject([
    { objects: ['c.s.desk'], rows: 'WIDER', widens: true },
  ]);
  expect(await changes('masks: {m: {column: country, using: HIDE, except: admins}}')).toMatchObject([
    { objects: ['c.s.desk'], lost: ['SELECT'] },
  ]);
  expect(await changes('row_filters: {f: {where: id > 1, except: admins}}')).toMatchObject([
    { objects: ['c.s.top'], rows: 'CHANGED', widens: true },
    { objects: ['c.s.desk'], rows: 'NARROWER' },
  ]);
});

test('tests and invariants see inside views', async () => {
  const { results, problems } = await run([
    open('desk', 'loud', 'ids'),
    support('ana'),
    `samples: {c.s.people: {oslo: {country: NO}, rome: {country: IT}}}
tests:
  c.s.desk: {ana: unrestricted, bo: {rows: oslo, columns: [id, mail], masks: {mail: CONSTANT}}, etl: denied}
  c.s.loud: {bo: unrestricted}
invariants:
  private: {nobody_outside: admins, may: see_unmasked, tagged: pii_type}
  ids: {nobody_outside: admins, may: see_unmasked, tagged: pii_type, in: c.s.ids}`,
  ]);
  expect(problems).toEqual([]);
  expect(results.map(({ failures }) => failures)).toEqual([
    [],
    [],
    [],
    ['Expected to be unrestricted, but gets rows filtered by the view, with masks: shout: CONSTANT.'],
    ['desk', 'loud'].map((view) => `ana sees email unmasked in c.s.people through c.s.${view}.`),
    [],
  ]);
});

test.each([...Object.keys(NAMING_SUPPORT), 'lone'])(
  'joining a group that the view %s names widens it',
  async (view) => {
    const views = open(view, 'joined');
    expect(await planBetween([views, support('')], [views, support('ana')])).toMatchObject({
      widens: true,
      access: [{ principals: ['ana'], objects: [`c.s.${view}`], widens: true }],
    });
  },
);

test('a policy on any table of a join changes the view, and a view on it', async () => {
  const views = open('joined', 'counted', 'padded');
  const filtered = "tables: {c.s.units: {row_filters: {f: {where: who = 'x', except: admins}}}}";
  const byView = async (before: string[], after: string[]) =>
    Object.fromEntries(
      (await planBetween(before, after)).access.map((change) => [change.objects.join(), change]),
    );
  expect(await byView([views], [views, filtered])).toMatchObject({
    'c.s.joined': { rows: 'NARROWER', widens: false, rowsAfter: 'rows filtered by f, the view' },
    'c.s.counted': { rows: 'NARROWER', columns: [{ name: 'n', direction: 'CHANGED' }] },
    // Fewer matches leave more rows without one.
    'c.s.padded': { rows: 'CHANGED', widens: true },
  });
  const masked = onPeople('masks: {m: {column: email, using: HASH, except: admins}}');
  expect((await planBetween([views, masked], [views])).access).toMatchObject([
    {
      objects: ['c.s.joined'],
      rows: 'SAME',
      columns: [
        { name: 'email', before: 'HASH', after: 'CLEAR', direction: 'WIDER', sensitiveTags: ['pii_type'] },
      ],
    },
  ]);
  const denied = 'tables: {c.s.units: {denies: {bo: SELECT}}}';
  expect((await planBetween([open('counted')], [open('counted'), denied])).access).toMatchObject([
    { principals: ['bo'], objects: ['c.s.counted'], lost: ['SELECT'] },
  ]);
});

test('tests and invariants see through joins, and say what samples cannot tell', async () => {
  const { results, problems } = await run([
    open('joined', 'counted', 'keyed'),
    `samples: {c.s.people: {oslo: {country: NO}}}
tests:
  c.s.joined: {ana: {columns: [email, who], masks: {}}, bo: {rows: all}, etl: denied}
invariants:
  private: {nobody_outside: [admins, bo], may: see_unmasked, tagged: pii_type}
  counts: {nobody_outside: [admins, bo], may: read, in: c.s.counted}`,
  ]);
  expect(problems).toEqual([]);
  expect(results.map(({ failures }) => failures)).toEqual([
    [],
    ["Samples cannot tell which rows a view's query leaves."],
    [],
    ['joined', 'keyed'].map((view) => `ana sees email unmasked in c.s.people through c.s.${view}.`),
    ['people', 'units'].map((table) => `ana may read c.s.${table} through c.s.counted.`),
  ]);
});

test('a snapshot without the text of views, as release 0.1.0 saved it, gives no all-clear', async () => {
  const rows = WITH_VIEWS.views.map(({ id, sources }) => ({ id, baseId: sources![0]?.id ?? null }));
  const content = { takenAt: '', state: { ...WITH_VIEWS, views: rows }, drift: [] };
  const old = readSnapshot(
    JSON.stringify({ weirSnapshot: 1, checksum: digestOf(content), ...content }),
    'old',
  ).state;
  const views = open('desk');
  expect(await planBetween([views, support('')], [views, support('ana')], old)).toMatchObject({
    widens: true,
    problems: [{ severity: 'WARNING', message: expect.stringContaining('holds no text of views') }],
    access: [{ principals: ['ana'], objects: ['c.s.desk'], rows: 'CHANGED', columns: [] }],
  });
  expect((await planBetween([views], [views], old)).access).toEqual([]);
  expect(await run([views, 'tests: {c.s.desk: {ana: allowed}}'], old)).toMatchObject({ valid: false });
  const invariant = 'invariants: {i: {nobody_outside: admins, may: see_unmasked, tagged: pii_type}}';
  expect((await run([open('ids'), invariant], old)).results).toMatchObject([{ passed: false }]);
});
