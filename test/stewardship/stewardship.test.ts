import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Database } from '#lib/store/internal';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const HOUR_MS = 3_600_000;
const SUGGESTIONS = 'tagSuggestions { id column value byName matched sampled }';

let weir: TestWeir;
let ana: WeirClient;
let bo: WeirClient;
let owner: WeirClient;

beforeAll(async () => {
  weir = await startWeir();
  const columns = { id: 'long', contact: 'string', paid_with: 'string', phone: 'string' } as const;
  const rows = Array.from({ length: 8 }, (_, id) => [id, `zq${id}@example.org`, '4111111111111111', null]);
  for (const name of ['c.s.t', 'c.s.u']) await weir.createTable(name, { columns, rows });
  await weir.sql(`
    CREATE USER ana; CREATE USER bo; CREATE USER keeper; CREATE CATALOG hidden;
    GRANT BROWSE ON CATALOG c TO ana, bo, keeper; ALTER TABLE c.s.u OWNER TO keeper`);
  [ana, bo, owner] = [await weir.as('ana'), await weir.as('bo'), await weir.as('keeper')];
});
afterAll(() => weir?.stop());

async function mutate(client: WeirClient, call: string) {
  const { done } = await client.graphql<{
    done: { accessRequest: { id: string; state: string }; warnings: string[] };
  }>(`mutation { done: ${call} { accessRequest { id state } warnings } }`);
  return { ...done.accessRequest, warnings: done.warnings };
}
const ask = (client: WeirClient, name: string, rest = 'reason: "a study"') =>
  mutate(
    client,
    `requestAccess(on: { kind: ${name.includes('.') ? 'TABLE' : 'CATALOG'}, name: "${name}" }, ${rest})`,
  );
const listed = async (client: WeirClient) =>
  (
    await client.graphql<{ accessRequests: { nodes: object[] } }>(
      '{ accessRequests { nodes { requester state mayDecide } } }',
    )
  ).accessRequests.nodes;

describe('access requests', () => {
  test.each([
    ['hidden', 'reason: "x"', 'NOT_FOUND'],
    ['c.s.t', 'reason: " "', 'INVALID_ARGUMENT'],
    ['c.s.t', 'reason: "x", privileges: ["MANAGE"]', 'INVALID_ARGUMENT'],
    ['c.s.t', `reason: "${'x'.repeat(4001)}"`, 'LIMIT_EXCEEDED'],
  ])('a bad request for %s is refused (%#)', async (name, rest, code) => {
    await expect(ask(ana, name, rest)).rejects.toMatchObject({ code });
  });

  test('are seen and answered only by the requester and the stewards', async () => {
    const { id } = await ask(bo, 'c.s.u');
    await expect(ask(bo, 'c.s.u')).rejects.toMatchObject({ code: 'ALREADY_EXISTS' });
    expect([await listed(bo), await listed(owner), await listed(ana)]).toEqual([
      [{ requester: 'bo', state: 'PENDING', mayDecide: false }],
      [{ requester: 'bo', state: 'PENDING', mayDecide: true }],
      [],
    ]);
    await expect(mutate(bo, `approveAccessRequest(id: "${id}")`)).rejects.toMatchObject({
      code: 'PERMISSION_DENIED',
    });
    await expect(mutate(ana, `declineAccessRequest(id: "${id}")`)).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
    expect(await mutate(owner, `declineAccessRequest(id: "${id}", note: "no")`)).toMatchObject({
      state: 'DECLINED',
    });
    await expect(mutate(owner, `approveAccessRequest(id: "${id}")`)).rejects.toThrow('already ended');
    expect(await mutate(bo, `withdrawAccessRequest(id: "${(await ask(bo, 'c.s.u')).id}")`)).toMatchObject({
      state: 'WITHDRAWN',
    });
  });

  test("a table's owner cannot let anyone into the catalog, and is told so", async () => {
    const { warnings } = await mutate(owner, `approveAccessRequest(id: "${(await ask(bo, 'c.s.u')).id}")`);
    expect(warnings).toEqual([expect.stringContaining('USE CATALOG'), expect.stringContaining('USE SCHEMA')]);
    expect(await bo.refusal('SELECT id FROM c.s.u')).toMatchObject({ status: 403 });
  });

  test('an approval is incomplete until the rest is granted, and revoked for good with its grant', async () => {
    await weir.sql('CREATE USER cy; GRANT BROWSE ON CATALOG c TO cy');
    const cy = await weir.as('cy');
    const having = async (state: string, client = cy) =>
      (
        await client.graphql<{ accessRequests: { nodes: object[] } }>(
          `{ accessRequests(state: ${state}, first: 1) { nodes { requester missing { privilege owner denied mayGrant } } } }`,
        )
      ).accessRequests.nodes;
    const { id } = await ask(cy, 'c.s.u');
    const approve = (client: WeirClient, rest = '') =>
      mutate(client, `approveAccessRequest(id: "${id}" ${rest})`);
    expect(await approve(owner, 'until: "2999-01-01T00:00:00Z"')).toMatchObject({ state: 'INCOMPLETE' });
    expect(await having('APPROVED')).toEqual([]);
    expect(await having('INCOMPLETE', weir)).toMatchObject([
      {
        requester: 'cy',
        missing: [{ privilege: 'USE CATALOG', mayGrant: true }, { privilege: 'USE SCHEMA' }],
      },
    ]);
    for (const client of [cy, owner])
      await expect(approve(client)).rejects.toMatchObject({ code: 'PERMISSION_DENIED' });
    await expect(approve(weir, 'until: "3000-01-01T00:00:00Z"')).rejects.toThrow('keeps its end');
    expect(await approve(weir)).toMatchObject({ state: 'APPROVED', warnings: [] });
    expect(await cy.rows('SELECT id FROM c.s.u')).toHaveLength(8);
    expect(
      JSON.stringify(
        await weir.graphql(
          '{ catalog(name: "c") { grants(principal: "cy") { nodes { privilege expiresAt } } } }',
        ),
      ),
    ).toContain('"USE CATALOG","expiresAt":"2999-01-01');

    await weir.sql('DENY SELECT ON TABLE c.s.u TO cy');
    expect(await having('INCOMPLETE')).toMatchObject([{ missing: [{ privilege: 'SELECT', denied: true }] }]);
    await weir.sql('REVOKE DENY SELECT ON TABLE c.s.u FROM cy');
    expect(await having('APPROVED')).toHaveLength(1);
    await weir.sql('REVOKE SELECT ON TABLE c.s.u FROM cy; GRANT SELECT ON TABLE c.s.u TO cy');
    expect(await listed(cy)).toMatchObject([{ state: 'REVOKED' }]);
    await weir.sql('DROP USER cy');
  });

  test('a grant brings along only the USE that its maker manages', async () => {
    await weir.sql('CREATE USER di');
    const grant =
      'on: { kind: TABLE, name: "c.s.u" }, principals: ["di"], privileges: ["SELECT"], withUse: true';
    const preview = `{ previewAccess(grant: { ${grant} }) { missing { privilege mayGrant } } }`;
    await owner.graphql(`mutation { grant(${grant}) { warnings } }`);
    expect(await owner.graphql(preview)).toEqual({
      previewAccess: {
        missing: ['USE CATALOG', 'USE SCHEMA'].map((privilege) => ({ privilege, mayGrant: false })),
      },
    });
    expect(await weir.graphql(preview)).toEqual({ previewAccess: { missing: [] } });
    const di = await weir.as('di');
    await di.refusal('SELECT id FROM c.s.u');
    await weir.graphql(`mutation { grant(${grant}) { warnings } }`);
    expect(await di.rows('SELECT id FROM c.s.u')).toHaveLength(8);
  });

  test('a group lacks no USE that everyone has', async () => {
    await weir.sql(
      'CREATE GROUP team; CREATE CATALOG open; CREATE SCHEMA open.s; GRANT USE CATALOG ON CATALOG open TO everyone',
    );
    const grant = 'on: { kind: SCHEMA, name: "open.s" }, principals: ["team"], privileges: ["SELECT"]';
    expect(await weir.graphql(`{ previewAccess(grant: { ${grant} }) { missing { privilege } } }`)).toEqual({
      previewAccess: { missing: [{ privilege: 'USE SCHEMA' }] },
    });
  });

  test("approving a disabled requester's request warns that it gives no access yet", async () => {
    await weir.sql('CREATE USER ed; GRANT BROWSE ON CATALOG c TO ed');
    const { id } = await ask(await weir.as('ed'), 'c.s.t');
    await weir.sql('ALTER USER ed DISABLE');
    expect(await mutate(weir, `approveAccessRequest(id: "${id}")`)).toMatchObject({
      warnings: [expect.stringContaining('ed is disabled')],
    });
    await weir.sql('DROP USER ed');
  });

  test('an end that is too near to be kept on time is refused', async () => {
    const { id } = await ask(bo, 'c.s.t');
    const until = new Date(Date.now() + 900).toISOString();
    await expect(mutate(weir, `approveAccessRequest(id: "${id}", until: "${until}")`)).rejects.toThrow(
      'at least a second',
    );
    await mutate(bo, `withdrawAccessRequest(id: "${id}")`);
  });

  test('a grant lapses at its time, and leaves what a longer one still needs', async () => {
    const start = Date.now();
    for (const [name, hours] of [
      ['c.s.u', 2],
      ['c.s.t', 1],
    ] as const) {
      const until = new Date(start + hours * HOUR_MS).toISOString();
      await mutate(weir, `approveAccessRequest(id: "${(await ask(ana, name)).id}", until: "${until}")`);
    }
    const readable = async (hours: number) => {
      vi.useFakeTimers({ toFake: ['Date'], now: start + hours * HOUR_MS });
      return Promise.all(
        ['t', 'u'].map((name) =>
          ana.sql(`SELECT id FROM c.s.${name}`).then(
            () => true,
            () => false,
          ),
        ),
      );
    };
    try {
      expect([await readable(0.99), await readable(1), await readable(2)]).toEqual([
        [true, true],
        [false, true],
        [false, false],
      ]);
      expect(await listed(ana)).toMatchObject([{ state: 'LAPSED' }, { state: 'LAPSED' }]);
    } finally {
      vi.useRealTimers();
    }
    expect(await weir.rows('SHOW GRANTS ana ON TABLE c.s.t')).toMatchObject([{ privilege: 'BROWSE' }]);
    const actions = (await weir.rows('SHOW AUDIT FOR TABLE c.s.t')).map(({ action }) => action);
    expect(actions).toEqual(expect.arrayContaining(['REQUEST ACCESS', 'APPROVE ACCESS', 'LAPSE']));
  });
});

describe('tag suggestions', () => {
  let tables = 0;
  type Suggested = { table: { tagSuggestions: { id: string; column: string }[] }; warnings: string[] };
  const suggest = async (client: WeirClient, name: string) =>
    (
      await client.graphql<{ suggestTags: Suggested }>(
        `mutation { suggestTags(table: "${name}") { table { ${SUGGESTIONS} } warnings } }`,
      )
    ).suggestTags;

  test('come from values and names, are accepted or dismissed for good, and keep no value', async () => {
    const { tagSuggestions } = (await suggest(weir, 'c.s.t')).table;
    expect(tagSuggestions).toMatchObject([
      { column: 'contact', value: 'email', byName: false, matched: 8, sampled: 8 },
      { column: 'paid_with', value: 'card_number', byName: false, matched: 8 },
      { column: 'phone', value: 'phone', byName: true, sampled: 0 },
    ]);
    const [contact, card] = tagSuggestions;
    expect(await ana.graphql(`{ table(name: "c.s.t") { ${SUGGESTIONS} } }`)).toEqual({
      table: { tagSuggestions: [] },
    });
    await expect(suggest(ana, 'c.s.t')).rejects.toMatchObject({ code: 'PERMISSION_DENIED' });
    await expect(
      ana.graphql(`mutation { acceptTagSuggestion(id: "${contact!.id}") { warnings } }`),
    ).rejects.toMatchObject({ code: 'NOT_FOUND' });

    await weir.graphql(
      `mutation { acceptTagSuggestion(id: "${contact!.id}") { warnings } dismissTagSuggestion(id: "${card!.id}") { warnings } }`,
    );
    expect((await suggest(weir, 'c.s.t')).table.tagSuggestions).toMatchObject([{ column: 'phone' }]);
    const { table } = await weir.graphql<{ table: { columns: object[] } }>(
      '{ table(name: "c.s.t") { columns { tags { key value } } } }',
    );
    expect(table.columns[1]).toEqual({ tags: [{ key: 'pii_type', value: 'email' }] });
    for (const name of ['tag_suggestions', 'audit_records', 'audit_texts']) {
      expect(JSON.stringify(await weir.service(Database).query(`TABLE ${name}`))).not.toMatch(
        /zq\d@|4111111111/,
      );
    }
  });

  test('a steward who may not read gets only what names tell', async () => {
    expect(await suggest(owner, 'c.s.u')).toMatchObject({
      table: { tagSuggestions: [{ column: 'phone' }] },
      warnings: [expect.stringContaining('may not read')],
    });
  });

  test.each([
    ['may not read', 'DENY SELECT ON TABLE_NAME TO admin', 'REVOKE DENY SELECT ON TABLE_NAME FROM admin'],
    ['any rows', 'CREATE ROW FILTER f ON TABLE_NAME AS (false)', 'DROP ROW FILTER f ON TABLE_NAME'],
    ['row filter', 'CREATE ROW FILTER f ON TABLE_NAME AS (id > 99)', 'DROP ROW FILTER f ON TABLE_NAME'],
    ['row filter', 'CREATE ROW FILTER f ON TABLE_NAME AS (id < 6)', 'DROP ROW FILTER f ON TABLE_NAME'],
    [
      'masked for you: contact',
      'CREATE COLUMN MASK m ON TABLE_NAME COLUMN contact USING HASH',
      'DROP COLUMN MASK m ON TABLE_NAME',
    ],
    [
      'masked for you: contact',
      'CREATE COLUMN MASK m ON TABLE_NAME COLUMN contact USING HIDE',
      'DROP COLUMN MASK m ON TABLE_NAME',
    ],
  ])('stay where the steward could not judge them (%s, %#)', async (reason, restrict, free) => {
    const name = `c.s.partial${++tables}`;
    const rows = Array.from({ length: 8 }, (_, id) => [id, `zq${id}@example.org`]);
    await weir.createTable(name, { columns: { id: 'long', contact: 'string' }, rows });
    const { table } = await suggest(weir, name);
    expect(table.tagSuggestions).toMatchObject([{ column: 'contact', sampled: 8 }]);

    await weir.sql(restrict.replace('TABLE_NAME', name));
    const again = await suggest(weir, name);
    expect(again).toEqual({ table, warnings: [expect.stringContaining(reason)] });
    expect(again.warnings[0]).toContain('could not tell');

    await weir.sql(`${free.replace('TABLE_NAME', name)}; UPDATE ${name} SET contact = 'none'`);
    expect(await suggest(weir, name)).toEqual({ table: { tagSuggestions: [] }, warnings: [] });
  });
});
