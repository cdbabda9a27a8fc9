import { afterAll, beforeAll, expect, test } from 'vitest';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;

beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir?.stop());

/** A table of two rows, and a client of somebody who may read it. */
async function readerOf(c: string): Promise<WeirClient> {
  await weir.createTable(`${c}.s.t`, { columns: { dept: 'string' }, rows: [['CARDIO'], ['ONCO']] });
  await weir.sql(`CREATE USER ${c}_ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO ${c}_ana`);
  return weir.as(`${c}_ana`);
}

async function filterOf(c: string) {
  type Filter = { version: string; definition: string; comment: string; to: string[] | null };
  const { table } = await weir.graphql<{ table: { policies: { nodes: Filter[] } } }>(
    `{ table(name: "${c}.s.t") { policies { nodes { version definition comment to } } } }`,
  );
  return table.policies.nodes[0]!;
}

/** Resolves to the error's code, if there is one. */
async function edit(c: string, variables: object, client: WeirClient = weir) {
  const { errors } = await client.graphqlReply(
    `mutation ($definition: String!, $version: String!, $rebind: Boolean! = false, $comment: String, $to: [String!]) {
      createRowFilter(name: "f", on: { kind: TABLE, name: "${c}.s.t" }, expression: $definition, comment: $comment,
        to: $to, edit: { version: $version, rebind: $rebind }) { warnings } }`,
    variables,
  );
  return errors?.[0]?.extensions.code;
}

test('of edits to one version at once, one is saved', async () => {
  await readerOf('race');
  await weir.sql('CREATE ROW FILTER f ON race.s.t AS (true)');
  const read = await filterOf('race');
  const definitions = ['a', 'b', 'c', 'd'].map((dept) => `dept = '${dept}'`);
  const codes = await Promise.all(definitions.map((definition) => edit('race', { ...read, definition })));
  expect(codes.filter((code) => code === 'EDIT_CONFLICT')).toHaveLength(3);
  const saved = await filterOf('race');
  expect(saved.definition).toBe(definitions[codes.indexOf(undefined)]);

  await weir.sql('DROP ROW FILTER f ON race.s.t');
  expect(await edit('race', saved)).toBe('NOT_FOUND');
  await weir.sql(`CREATE ROW FILTER f ON race.s.t AS (${saved.definition})`);
  expect(await edit('race', saved)).toBe('EDIT_CONFLICT');
});

test("a new comment does not give a dropped group's rows to its namesake, but rebind does", async () => {
  const ana = await readerOf('kept');
  await weir.sql(`
    CREATE GROUP ward; CREATE ROW FILTER f ON kept.s.t AS (is_member('ward'));
    DROP GROUP ward; CREATE GROUP ward; ALTER GROUP ward ADD kept_ana`);
  expect(await edit('kept', { ...(await filterOf('kept')), comment: 'Wards' })).toBeUndefined();
  expect(await filterOf('kept')).toMatchObject({ comment: 'Wards' });
  expect(await ana.rows('SELECT * FROM kept.s.t')).toEqual([]);
  expect(await edit('kept', { ...(await filterOf('kept')), rebind: true })).toBeUndefined();
  expect(await ana.rows('SELECT * FROM kept.s.t')).toHaveLength(2);
});

test('a TO whose principals were all dropped can be kept, but not made', async () => {
  const ana = await readerOf('gone');
  await weir.sql('CREATE USER leaver; CREATE ROW FILTER f ON gone.s.t AS (false) TO leaver');
  expect(await edit('gone', { ...(await filterOf('gone')), to: [] })).toBe('INVALID_ARGUMENT');
  await weir.sql('DROP USER leaver');
  expect(await edit('gone', { ...(await filterOf('gone')), comment: 'Old' })).toBeUndefined();
  expect(await filterOf('gone')).toMatchObject({ comment: 'Old', to: [] });
  expect(await ana.rows('SELECT * FROM gone.s.t')).toHaveLength(2);
});

test('keeping an expression needs the privileges that writing it does', async () => {
  const ana = await readerOf('calls');
  await weir.sql(`
    CREATE FUNCTION calls.s.ok(d STRING) RETURN d = 'ONCO';
    CREATE ROW FILTER f ON calls.s.t AS (calls.s.ok(dept)); GRANT MANAGE ON TABLE calls.s.t TO calls_ana`);
  const change = { ...(await filterOf('calls')), comment: 'Oncology' };
  expect(await edit('calls', change, ana)).toBe('PERMISSION_DENIED');
  await weir.sql('GRANT EXECUTE ON FUNCTION calls.s.ok TO calls_ana');
  expect(await edit('calls', change, ana)).toBeUndefined();
  expect(await ana.rows('SELECT * FROM calls.s.t')).toEqual([{ dept: 'ONCO' }]);
});

test("a preview's limits say which policies the steward manages", async () => {
  const ana = await readerOf('lim');
  await weir.sql(`
    GRANT MANAGE ON TABLE lim.s.t TO lim_ana;
    CREATE ROW FILTER f ON CATALOG lim AS (dept = 'ONCO') EXCEPT admins;
    CREATE COLUMN MASK m ON lim.s.t COLUMN dept USING NULL EXCEPT admins`);
  expect(
    await ana.graphql(
      '{ previewLimits(table: "lim.s.t", principal: "admin") { effect columns policies { name } managed { name } } }',
    ),
  ).toEqual({
    previewLimits: [
      { effect: 'FEWER_ROWS', columns: [], policies: [{ name: 'f' }], managed: [] },
      { effect: 'MASKED_COLUMNS', columns: ['dept'], policies: [{ name: 'm' }], managed: [{ name: 'm' }] },
    ],
  });
});
