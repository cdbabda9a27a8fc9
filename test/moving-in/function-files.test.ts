import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { planFiles, readSnapshot, World, type Plan } from '#lib/policy-files';
import { ServerClient } from '../../apps/cli/src/client/server-client.js';
import { PolicyServer } from '../../apps/cli/src/policy/server.js';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;
let ana: WeirClient;
let admin: PolicyServer;
let counter = 0;
/** A catalog of the test's own. Its folder manages the schema `sec`. */
let c: string;

const serverFor = ({ url, token }: WeirClient) => new PolicyServer(new ServerClient(url, token));
const folder = (text: string, manages = `${c}.sec`) => ({
  files: [{ path: 'weir.yaml', text: `version: 1\nname: ${c}\nmanages: [${manages}]\n${text}` }],
});
const functions = (bodies: Record<string, string>, parameters = 'r STRING') =>
  `functions:\n${Object.entries(bodies)
    .map(([name, body]) => `  ${c}.sec.${name}: ${JSON.stringify({ parameters, as: body })}\n`)
    .join('')}`;
const idsIn = async (name: string) =>
  (await ana.rows(`SELECT id FROM ${c}.s.${name} ORDER BY id`)).map(({ id }) => id);
const forAna = ({ access }: Pick<Plan, 'access'>) =>
  access
    .filter(({ principals }) => principals.includes('ana'))
    .flatMap(({ objects, rows, columns }) =>
      objects.map((name) => [name.split('.')[2], rows, ...columns.map((each) => each.name)].join(' ')),
    )
    .sort();
const errorsIn = async (text: string, server = admin) =>
  (await server.plan(folder(text))).problems
    .filter(({ severity }) => severity === 'ERROR')
    .map(({ message }) => message)
    .join('\n');

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql('CREATE USER ana; CREATE USER steward');
  [ana, admin] = [await weir.as('ana'), serverFor(weir)];
});
beforeEach(async () => {
  c = `c${counter++}`;
  await weir.createTable(`${c}.s.t`, {
    columns: { id: 'long', region: 'string', ssn: 'string' },
    rows: [
      [1, 'EU', '111-22'],
      [2, 'US', '333-44'],
    ],
  });
  await weir.createTable(`${c}.sec.map`, {
    columns: { who: 'string', region: 'string' },
    rows: [['ana', 'US']],
  });
  await weir.sql(`GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO ana`);
});
afterAll(() => weir?.stop());

test('files define functions with their groups, grants and policies, and test them first', async () => {
  const request = folder(
    `
groups: {hr_${c}: [steward]}
tables:
  ${c}.s.t:
    row_filters: {own: {where: sec.allowed(region)}}
    masks: {m: {column: ssn, as: ${c}.sec.tail(ssn)}}
functions:
  ${c}.sec.allowed: {parameters: r STRING, as: is_member('hr_${c}') OR mapped(r)}
  ${c}.sec.mapped:
    parameters: r STRING
    as: EXISTS (SELECT 1 FROM map m WHERE m.who = session_user() AND m.region = r)
  ${c}.sec.tail:
    parameters: [v STRING COMMENT 'it\\'s text', n INT DEFAULT 2, unused DECIMAL(9, 2) DEFAULT 0]
    returns: string
    comment: The end
    as: |
      right(v, n) -- the rest stays secret
    grants: {ana: EXECUTE}
samples:
  ${c}.s.t: {eu: {region: EU}, us: {region: US}}
  ${c}.sec.map: [{who: ana, region: US}]
tests: {${c}.s.t: {ana: {rows: [us]}}}
`,
    `${c}.s, ${c}.sec`,
  );
  expect(await admin.test(request)).toMatchObject({ problems: [], results: [{ failures: [] }] });
  expect(forAna(await admin.apply(request))).toEqual(['t NARROWER ssn']);
  expect(await ana.rows(`SELECT ssn, ${c}.sec.tail('abc') AS own FROM ${c}.s.t`)).toEqual([
    { ssn: '44', own: 'bc' },
  ]);
  expect(await admin.plan(request)).toMatchObject({ changes: [], drift: [], problems: [] });
  const files = await admin.export({ name: c });
  expect(await admin.plan({ files: files.filter(({ path }) => path.endsWith('.yaml')) })).toMatchObject({
    valid: true,
    changes: [],
  });
});

test('a replacement shows for the policies and views that reach it, also outside the folder', async () => {
  const withBase = (base: string) => folder(functions({ base }));
  await admin.apply(withBase("r = 'EU'"));
  await weir.sql(`
    CREATE TABLE ${c}.s.plain AS SELECT * FROM ${c}.s.t; CREATE TABLE ${c}.s.masked AS SELECT * FROM ${c}.s.t;
    CREATE FUNCTION ${c}.s.rule(r STRING) RETURN ${c}.sec.base(r);
    CREATE ROW FILTER f ON ${c}.s.t AS (rule(region));
    CREATE VIEW ${c}.s.v AS SELECT id FROM plain WHERE rule(region);
    CREATE VIEW ${c}.s.w AS SELECT id FROM v`);
  await weir.sql(`CREATE COLUMN MASK m ON ${c}.s.masked COLUMN ssn AS (IF(rule(region), ssn, ''))`);

  const wider = withBase("r IN ('EU', 'US')");
  const plan = await admin.plan(wider);
  expect(forAna(plan)).toEqual(['masked SAME ssn', 't WIDER', 'v WIDER', 'w WIDER']);
  const world = new World(readSnapshot(await admin.snapshot(), 'snapshot').state);
  expect((await planFiles(wider.files, { world }, () => [])).plan.fingerprint).toBe(plan.fingerprint);
  const { previewAccess } = await weir.graphql<{ previewAccess: Plan }>(`{
    previewAccess(function: {name: "${c}.sec.base", parameters: "r STRING", body: "r IN ('EU', 'US')"}) {
      access { principals objects rows columns { name } } } }`);
  expect(forAna(previewAccess)).toEqual(forAna(plan));
  expect(await idsIn('t')).toEqual([1]);
  await admin.apply(wider);
  expect([await idsIn('t'), await idsIn('w')]).toEqual([
    [1, 2],
    [1, 2],
  ]);

  const mapped = functions({ base: 'r IN (SELECT region FROM map)' });
  expect(await errorsIn(mapped)).toMatch(/breaks column mask m on table .* A mask cannot call/);
  await weir.sql(`DROP COLUMN MASK m ON ${c}.s.masked`);
  expect(forAna(await admin.apply(folder(mapped)))).toEqual(['t CHANGED', 'v CHANGED id', 'w CHANGED id']);
  expect([await idsIn('t'), await idsIn('w')]).toEqual([[2], [2]]);

  await weir.sql(`GRANT MANAGE ON SCHEMA ${c}.sec TO steward`);
  expect(await errorsIn(functions({ base: 'TRUE' }), serverFor(await weir.as('steward')))).toBe(
    ['a row filter or a column mask', 'a view']
      .map((what) => `Replacing ${c}.sec.base changes ${what} that steward does not manage.`)
      .join('\n'),
  );
});

test('parameters change together with their callers, and what leaves the files is dropped', async () => {
  const filter = (where: string) => `schemas: {${c}.s: {row_filters: {f: {where: "${where}"}}}}\n`;
  const both = (text: string) => folder(text, `${c}.s, ${c}.sec`);
  await weir.sql(`CREATE FUNCTION ${c}.sec.by_hand() RETURN 1`);
  await admin.apply(
    both(functions({ a: 'b(r) AND old(r)', b: "r = 'EU'", old: 'b(r)' }) + filter('sec.a(region)')),
  );
  const plan = await admin.apply(
    both(functions({ a: 'b(r, n)', b: 'n = 2' }, 'r STRING, n BIGINT') + filter('sec.a(region, id)')),
  );
  expect(plan.kept).toMatchObject([{ description: `function ${c}.sec.by_hand() RETURN 1` }]);
  expect(await idsIn('t')).toEqual([2]);
  expect((await weir.rows(`SHOW FUNCTIONS IN ${c}.sec`)).map(({ name }) => name)).toEqual([
    'a',
    'b',
    'by_hand',
  ]);
  expect((await admin.plan(both(filter('sec.a(region, id)')))).problems).toContainEqual(
    expect.objectContaining({
      message: `The files no longer define the function ${c}.sec.a, which is still in use.`,
    }),
  );
  expect(
    (await admin.plan({ ...both(filter('id = sec.by_hand()')), allowEmpty: true })).problems,
  ).toMatchObject([
    { severity: 'WARNING', message: expect.stringContaining('which no policy folder defines') },
  ]);
});

test('a replacement outside the files is drift, which is undone unreviewed only where that narrows', async () => {
  const request = folder(functions({ rule: "r = 'EU'" }));
  await admin.apply(request);
  const replace = (body: string) =>
    weir.sql(`CREATE OR REPLACE FUNCTION ${c}.sec.rule(r STRING) RETURN ${body}`);
  await weir.sql(`CREATE ROW FILTER f ON ${c}.s.t AS (sec.rule(region))`);
  await replace('FALSE');
  expect((await admin.plan(request)).drift).toMatchObject([{ action: 'CHANGE', by: 'admin', undone: true }]);
  await expect(admin.apply(request)).rejects.toThrow(/would widen access .* RETURN FALSE was set by admin/);
  await replace('TRUE');
  await admin.apply(request);
  expect(await idsIn('t')).toEqual([1]);
});

test('a saved plan is stale once a function from elsewhere has changed', async () => {
  await weir.sql(`CREATE FUNCTION ${c}.s.other(r STRING) RETURN r = 'EU'`);
  const request = folder(functions({ rule: 's.other(r)' }));
  const { fingerprint } = await admin.plan(request);
  await weir.sql(`CREATE OR REPLACE FUNCTION ${c}.s.other(r STRING) RETURN TRUE`);
  await expect(admin.apply({ ...request, fingerprint: fingerprint! })).rejects.toThrow(/have changed since/);
});

test('bad definitions are reported', async () => {
  const chain = Object.fromEntries(
    Array.from({ length: 300 }, (_, n) => [`f${n}`, n < 299 ? `f${n + 1}(r)` : 'r']),
  );
  for (const [text, message] of [
    [functions({ f: 'g(r)', g: 'f(r)' }), /cannot call itself/],
    [functions(chain), /at most 16 levels/],
    [functions({ f: 'x' }), /no column x/],
    [functions({ f: 'sec.none(r)' }), /no function/],
    [functions({ f: "is_member('nobody')" }), /No group is named nobody/],
    [functions({ f: '1' }, 'r STRNG'), /STRNG/i],
    [functions({ f: '1', F: '2' }), /contradicts/],
    [`functions: {${c}.sec.f: {grants: {ana: EXECUTE}}}`, /has no body/],
    [`functions: {${c}.s.f: {as: 1}}`, /does not manage/],
    ['functions: {f: {as: 1}}', /not the full name/],
  ] as const)
    expect(await errorsIn(text)).toMatch(message);
});
