import { expect, test } from 'vitest';
import { checkPredicate, evaluate, simplifyPredicate, Types } from '#lib/expr';
import { parseExpression } from '#lib/sql';
import { folderOf, OPEN, planOf, stateOf } from '../office.fixture.js';
import { compareRows } from './implication.js';

const filtered = (where: string) =>
  `tables: {c.s.people: {row_filters: {f: {where: "${where}", except: admins}}}}`;
const accessBetween = async (before: string[], after: string[]) =>
  (await planOf(folderOf(...after), await stateOf(...before))).access;

test.each([
  ['id > 5', 'id > 3', 'WIDER'],
  ["country IN ('NO', 'SE')", "country = 'NO'", 'NARROWER'],
  ['id > 5', "id > 5 OR country = 'NO'", 'WIDER'],
  ["day >= '2024-01-01'", "day BETWEEN '2024-02-01' AND '2024-03-01'", 'NARROWER'],
  ['id > 5', 'id < 9', 'CHANGED'],
  ['id % 4 = 0', 'id % 2 = 0', 'CHANGED'],
  ['id > 5 AND id < 9', '9 > id AND 5 < id', undefined],
])('from %s to %s rows are %s', async (before, after, rows) => {
  const access = await accessBetween([OPEN, filtered(before)], [OPEN, filtered(after)]);
  expect(access).toMatchObject(
    rows ? [{ rows, principals: ['007', 'ana', 'bo', 'etl'], widens: rows !== 'NARROWER' }] : [],
  );
});

test('no proof is false, for any two small conditions', () => {
  const atoms = ['=', '<>', '<', '<=', '>', '>='].flatMap((operator) => [
    `x ${operator} 2`,
    `x ${operator} 4`,
    `2 ${operator} x`,
  ]);
  const texts = [
    ...atoms,
    'x IN (2, 4)',
    'x NOT IN (2, 4)',
    'x IS NULL',
    'x IS NOT NULL',
    'x <=> 2',
    'NOT (x <=> 2)',
    'x < 2 OR x > 4',
    'x > 2 AND x <= 4',
  ];
  const fields = [{ name: 'x', type: Types.long, nullable: true }];
  const conditions = texts.map((text) => {
    const expr = simplifyPredicate(checkPredicate(parseExpression(text), { fields }));
    return {
      text,
      expr,
      passing: [null, 1n, 2n, 3n, 4n, 5n].filter((x) => evaluate(expr, () => x) === true),
    };
  });
  const proved = conditions.flatMap((a) =>
    conditions
      .filter((b) => ['SAME', 'WIDER'].includes(compareRows(a.expr, b.expr)))
      .map((b) => [a, b] as const),
  );
  expect(proved.length).toBeGreaterThan(3 * texts.length);
  for (const [a, b] of proved)
    expect(b.passing, `${a.text} gives ${b.text}`).toEqual(expect.arrayContaining(a.passing));
});

test.each([
  ["country = current_user_attribute('country')", ['ana']],
  ["session_user() = 'bo'", ['bo']],
  ["is_account_group_member('staff')", ['007']],
])('principals are told apart by %s', async (where, principals) => {
  const staff = 'groups: {staff: 007}';
  expect(await accessBetween([OPEN, staff, filtered('false')], [OPEN, staff, filtered(where)])).toMatchObject(
    [{ principals, rows: 'WIDER' }],
  );
});

test('a tag is followed to its masks, and writers who become restricted are named', async () => {
  const masked = `tags: {secret: }\nschemas: {c.s: {grants: {etl: MODIFY}, masks: {m: {using: HIDE, with_tags: secret, except: [admins, ana, bo]}}}}`;
  const tagged = 'tables: {c.s.people: {columns: {home.city: {tags: secret}}}}';
  const columns = [
    { name: 'home.city', before: 'CLEAR', after: 'HIDDEN', direction: 'NARROWER', sensitiveTags: ['secret'] },
  ];
  expect(await accessBetween([OPEN, masked], [OPEN, masked, tagged])).toMatchObject([
    { principals: ['007'], objects: ['c.s.people'], columns, restrictsWriter: false, widens: false },
    { principals: ['etl'], columns, restrictsWriter: true },
  ]);
  expect(await accessBetween([OPEN, masked, tagged], [OPEN, masked])).toMatchObject([
    { principals: ['007', 'etl'], widens: true, columns: [{ after: 'CLEAR', sensitiveTags: ['secret'] }] },
  ]);
});

test('nested groups are expanded, and recipients gain through shares', async () => {
  const granted = (members: string) => [
    OPEN.replace('everyone', 'outer'),
    `groups: {outer: inner, inner: [${members}]}`,
  ];
  const share = 'shares: {s: {tables: {c.s.units: {history: yes}}, grants: {partner: SELECT}}}';
  expect(await accessBetween(granted('ana'), [...granted('bo'), share])).toMatchObject([
    { principals: ['bo'], objects: ['c.s.people', 'c.s.units'], gained: ['SELECT'] },
    { principals: ['partner'], objects: ['c.s.units'], gained: ['SELECT', 'HISTORY'] },
    { principals: ['ana'], lost: ['SELECT'], widens: false },
  ]);
});
