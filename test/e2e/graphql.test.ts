import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { TableDescriptions } from '#lib/catalog';
import { Principals } from '#lib/identity';
import { WeirClient } from '../support/client.js';
import { appendRows } from '../support/tables.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const TABLE = '{kind: TABLE, name: "c.s.t"}';

let weir: TestWeir;
let ana: WeirClient;

/** Runs a document as the admin, once it has been refused to an anonymous caller. */
async function run<Data = Record<string, unknown>>(query: string, variables?: object): Promise<Data> {
  const anonymous = await new WeirClient(weir.url, '').graphqlReply(query, variables);
  expect(anonymous).toEqual({
    status: 401,
    errors: [
      {
        message: expect.any(String),
        extensions: { code: 'UNAUTHENTICATED', suggestion: expect.stringContaining('Bearer') },
      },
    ],
  });
  return weir.graphql<Data>(query, variables);
}

const nodes = (...items: unknown[]) => ({ nodes: items });
const named = (...names: string[]) => nodes(...names.map((name) => ({ name })));

beforeAll(async () => {
  weir = await startWeir();
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

// The tests build on one another, in order.

test('catalogs, schemas and tables', async () => {
  const location = await weir.writeTable('t', {
    columns: { id: 'long', email: 'string', dept: 'string' },
    partitionBy: ['dept'],
    rows: [
      [1, 'a@example.org', 'CARDIO'],
      [2, 'b@example.org', 'ONCO'],
    ],
  });
  for (const name of ['u', 'v']) await weir.writeTable(`more/${name}`, { columns: { id: 'long' } });
  const created = await run(
    `mutation ($location: String!, $more: String!) {
      createCatalog(name: "c", comment: null) { catalog { name comment owner } }
      again: createCatalog(name: "c", ifNotExists: true) { warnings }
      createSchema(name: "c.first") { schema { fullName } }
      rename(securable: {kind: SCHEMA, name: "c.first"}, to: "s") { securable { fullName } }
      registerTable(name: "c.s.t", location: $location) { table { name fullName partitionColumns restricted location } }
      syncSchema(schema: "c.s", from: $more) { tables { table status } }
      setComment(on: ${TABLE}, column: "id", comment: "The key") { warnings }
      refreshTable(table: "c.s.t") { table { columns { name type comment fields { name } } properties { key } } }
    }`,
    { location, more: join(weir.lake, 'more') },
  );
  expect(created).toMatchObject({
    createCatalog: { catalog: { name: 'c', comment: null, owner: 'admin' } },
    rename: { securable: { fullName: 'c.s' } },
    registerTable: {
      table: {
        name: 't',
        fullName: 'c.s.t',
        partitionColumns: ['dept'],
        restricted: false,
        location: expect.stringContaining(location),
      },
    },
    syncSchema: { tables: ['c.s.u', 'c.s.v'].map((table) => ({ table, status: 'REGISTERED' })) },
    refreshTable: {
      table: {
        columns: [{ name: 'id', type: 'BIGINT', comment: 'The key' }, { name: 'email' }, { name: 'dept' }],
      },
    },
  });
  expect(
    await run(`{
      metastore { kind privileges grants { nodes { principal } } }
      catalogs { nodes { schemas { nodes { tables(like: "t|u") { nodes { name } } } } } }
      catalog(name: "C") { name }
      securable(securable: ${TABLE}) { __typename }
    }`),
  ).toMatchObject({
    metastore: { kind: 'METASTORE', privileges: expect.arrayContaining(['CREATE CATALOG']) },
    catalogs: nodes({ schemas: nodes({ tables: named('t', 'u') }) }),
    catalog: { name: 'c' },
    securable: { __typename: 'Table' },
  });
});

test('pages by cursor', async () => {
  type Reply = { schema: { tables: { edges: { cursor: string }[]; pageInfo: { endCursor: string } } } };
  const query = `query ($after: String) { schema(name: "c.s") {
    tables(first: 2, after: $after) { edges { cursor node { name } } pageInfo { hasNextPage endCursor } } } }`;
  const { tables: first } = (await run<Reply>(query, { after: null })).schema;
  expect(first).toMatchObject({
    edges: [{ node: { name: 't' } }, { node: { name: 'u' }, cursor: first.pageInfo.endCursor }],
    pageInfo: { hasNextPage: true },
  });
  const { tables: second } = (await run<Reply>(query, { after: first.pageInfo.endCursor })).schema;
  expect(second).toMatchObject({ edges: [{ node: { name: 'v' } }], pageInfo: { hasNextPage: false } });
  await expect(weir.graphql(query, { after: 'made up' })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
});

test('volumes, credentials and locations', async () => {
  const s3 = { accessKeyId: 'id', secretAccessKey: 'very-secret', endpoint: weir.url, pathStyle: true };
  await run(
    `mutation ($s3: S3CredentialInput) {
      createVolume(name: "c.s.files") { warnings }
      createStorageCredential(name: "key", s3: {accessKeyId: "a", secretAccessKey: "b"}) { warnings }
      replaceStorageCredential(name: "key", s3: $s3) { warnings }
      createExternalLocation(name: "bucket", url: "s3://bucket/prefix", credential: "key") { warnings }
    }`,
    { s3 },
  );
  expect(
    await run(`{
      volume(name: "c.s.files") { location }
      schema(name: "c.s") { volumes { nodes { name } } }
      storageCredential(name: "key") { s3 { endpoint pathStyle region } }
      storageCredentials { nodes { name } }
      externalLocation(name: "bucket") { url credential }
      externalLocations { nodes { name } }
    }`),
  ).toEqual({
    volume: { location: expect.stringContaining('/volumes/') },
    schema: { volumes: named('files') },
    storageCredential: { s3: { endpoint: weir.url, pathStyle: true, region: null } },
    storageCredentials: named('key'),
    externalLocation: { url: 's3://bucket/prefix', credential: 'key' },
    externalLocations: named('bucket'),
  });
  await run('mutation { drop(securable: {kind: VOLUME, name: "c.s.files"}) { warnings } }');
  await run('mutation { drop(securable: {kind: VOLUME, name: "c.s.files"}, ifExists: true) { warnings } }');
  expect(await weir.rows('SHOW VOLUMES IN c.s')).toEqual([]);
});

test('principals and tokens', async () => {
  type Created = { secret: string; token: { id: string } };
  const { createToken, spare } = await run<Record<'createToken' | 'spare', Created>>(`mutation {
    createPrincipal(kind: USER, name: "anna", attributes: [{key: "__proto__", value: "x"}, {key: "old", value: "y"}]) { warnings }
    group: createPrincipal(kind: GROUP, name: "doctors") { warnings }
    etl: createPrincipal(kind: SERVICE_PRINCIPAL, name: "etl") { warnings }
    gone: createPrincipal(kind: USER, name: "gone") { warnings }
    dropPrincipal(principal: "gone") { warnings }
    renamePrincipal(principal: "anna", to: "ana") { warnings }
    changeAttributes(principal: "ana", set: [{key: "dept", value: "CARDIO"}], unset: ["old"]) { warnings }
    changeMembers(group: "doctors", add: ["ana", "etl"]) { warnings }
    setActive(principal: "etl", active: false) { warnings }
    createToken(principal: "ana", expiresAt: "2100-01-01T02:00:00+02:00") { secret token { id } }
    spare: createToken(principal: "ana") { secret token { id } }
  }`);
  ana = new WeirClient(weir.url, createToken.secret);
  await run('mutation ($id: ID!) { revokeToken(id: $id) { warnings } }', spare.token);
  expect((await new WeirClient(weir.url, spare.secret).graphqlReply('{ me { name } }')).status).toBe(401);

  const reply = await run<{ tokens: { nodes: unknown[] } }>(`{
    me { name }
    principal(name: "doctors") { members { nodes { name kind active } } }
    principals(kind: USER) { nodes { name } }
    tokens(principal: "ana") { nodes { principal expiresAt revokedAt } }
  }`);
  expect(reply).toMatchObject({
    me: { name: 'admin' },
    principal: { members: nodes({ name: 'ana' }, { name: 'etl', kind: 'SERVICE_PRINCIPAL', active: false }) },
    principals: named('admin', 'ana'),
  });
  expect(reply.tokens.nodes).toContainEqual({
    principal: 'ana',
    expiresAt: '2100-01-01T00:00:00.000Z',
    revokedAt: null,
  });
  expect(
    await ana.graphql(
      '{ me { attributes { key } groups { nodes { name } } } principal(name: "admin") { attributes { key } } }',
    ),
  ).toEqual({
    me: {
      attributes: expect.arrayContaining([{ key: '__proto__' }, { key: 'dept' }]),
      groups: named('doctors', 'everyone'),
    },
    principal: { attributes: null },
  });
});

test('what may not be seen looks exactly like what does not exist', async () => {
  const query = `{ catalog(name: "x") { id } schema(name: "x.s") { id } table(name: "x.s.t") { id } catalogs { nodes { id } }
    search(text: "s") { nodes { text } } }`;
  const absent = await ana.graphqlReply(query);
  await weir.createTable('x.s.t', { columns: { id: 'long' } });
  const hidden = await ana.graphqlReply(query);
  const sorted = ({ errors = [], ...rest }: typeof hidden) => ({
    ...rest,
    errors: errors.map((error) => JSON.stringify(error)).sort(),
  });
  expect(sorted(hidden)).toEqual(sorted(absent));
  expect(hidden).toMatchObject({ data: { catalog: null, table: null, catalogs: nodes() } });
  expect(hidden.errors?.map(({ extensions }) => extensions)).toEqual(
    Array.from({ length: 3 }, () => ({ code: 'NOT_FOUND' })),
  );
});

test('grants, tags, filters and masks', async () => {
  const changed = await run(`mutation {
    grant(privileges: ["USE CATALOG", "use_schema", "SELECT", "MODIFY"], on: {kind: CATALOG, name: "c"}, principals: ["doctors"]) { warnings }
    revoke(privileges: ["MODIFY"], on: {kind: CATALOG, name: "c"}, principals: ["doctors"]) { warnings }
    deny(privileges: ["MODIFY"], on: ${TABLE}, principals: ["ana"]) {
      securable { grants(principal: "ana") { nodes { principal privilege effect inherited on { kind fullName } } } }
    }
    createTag(name: "pii", allowedValues: ["phone"]) { tag { allowedValues } }
    setAllowedValues(tag: "pii", allowedValues: ["email"]) { tag { allowedValues } }
    changeTags(on: ${TABLE}, column: "email", set: [{key: "pii", value: "email"}], unset: ["other"]) { warnings }
    onCatalog: changeTags(on: {kind: CATALOG, name: "c"}, set: [{key: "gold"}]) { warnings }
    createRowFilter(name: "first", on: ${TABLE}, expression: "dept = current_user_attribute('dept')", except: ["admins"]) { warnings }
    renamePolicy(kind: ROW_FILTER, name: "first", on: ${TABLE}, to: "own") { warnings }
    createColumnMask(name: "emails", on: {kind: CATALOG, name: "c"}, withTags: [{key: "pii"}], mask: {kind: HASH}, except: ["admins"]) { warnings }
    idle: createColumnMask(name: "idle", on: ${TABLE}, withTags: [{key: "unused"}], mask: {kind: HIDE}) { warnings }
    setOwner(on: {kind: TABLE, name: "c.s.v"}, owner: "ana") { securable { owner } }
  }`);
  expect(changed).toMatchObject({
    deny: {
      securable: {
        grants: {
          nodes: expect.arrayContaining([
            {
              principal: 'ana',
              privilege: 'MODIFY',
              effect: 'DENY',
              inherited: false,
              on: { kind: 'TABLE', fullName: 'c.s.t' },
            },
          ]),
        },
      },
    },
    createTag: { tag: { allowedValues: ['phone'] } },
    setAllowedValues: { tag: { allowedValues: ['email'] } },
    changeTags: { warnings: [expect.stringContaining('other')] },
    setOwner: { securable: { owner: 'ana' } },
  });
  expect(
    await run(`{
      tag(name: "gold") { allowedValues }
      tags(like: "p*") { nodes { name } }
      table(name: "c.s.t") { tags { key value inheritedFrom } policies { nodes { name role definition except } } }
      findings { nodes { kind policies object { fullName } } }
      search(text: "emial", first: 1) { nodes { object { kind fullName } column } }
    }`),
  ).toMatchObject({
    tag: { allowedValues: null },
    tags: named('pii'),
    table: {
      tags: [{ key: 'gold', value: null, inheritedFrom: 'c' }],
      policies: nodes(
        { name: 'emails', definition: 'HASH' },
        { name: 'idle' },
        { name: 'own', role: 'ALTERNATIVE', except: ['admins'] },
      ),
    },
    findings: nodes({ kind: 'POLICY_MATCHES_NOTHING', policies: ['idle'] }),
    search: nodes({ object: { kind: 'TABLE', fullName: 'c.s.t' }, column: 'email' }),
  });
  await run(`mutation { dropPolicy(kind: COLUMN_MASK, name: "idle", on: ${TABLE}) { warnings } }`);

  expect(await ana.rows('SELECT id, email FROM c.s.t')).toEqual([
    { id: 1, email: expect.stringMatching(/^[0-9a-f]{64}$/) },
  ]);
  expect(
    await ana.graphql(
      '{ table(name: "c.s.t") { restricted location columns { masked tags { key value } } } }',
    ),
  ).toMatchObject({
    table: {
      restricted: true,
      location: null,
      columns: [{ masked: false }, { masked: true, tags: [{ key: 'pii', value: 'email' }] }, {}],
    },
  });
});

test('plans and explanations', async () => {
  const plan = `scanPlan(table: "c.s.t", principal: "ana", version: 1) {
    version restricted files { total skipped } masks { column }
    predicate { text json spark: sql(dialect: SPARK) trino: sql(dialect: TRINO) }
    columns { masked expression { sql(dialect: DUCKDB) } }
  }`;
  expect(
    await run(`{
      ${plan}
      first: scanPlan(table: "c.s.t", version: "0", where: "id > 1") { version }
      explainAccess(table: "c.s.t", principal: "ana") {
        allowed privileges { privilege held grounds { kind via } } policies { kind name effect }
      }
      readers(table: "c.s.t", column: "email") { nodes { principal kind rows masks { policies } } }
      before: readers(table: "c.s.t", asOf: "2020-01-01T00:00:00Z") { nodes { principal } }
    }`),
  ).toMatchObject({
    scanPlan: {
      version: '1',
      restricted: true,
      files: { total: '2', skipped: '1' },
      masks: [{ column: 'email' }],
      predicate: {
        text: "dept = 'CARDIO'",
        json: expect.any(Object),
        spark: expect.stringContaining('`dept`'),
        trino: expect.stringContaining('"dept"'),
      },
      columns: [
        { masked: false },
        { masked: true, expression: { sql: expect.stringContaining('<hash key>') } },
        {},
      ],
    },
    first: { version: '0' },
    explainAccess: {
      allowed: true,
      privileges: expect.arrayContaining([
        { privilege: 'SELECT', held: true, grounds: [{ kind: 'GRANT', via: ['ana', 'doctors'] }] },
      ]),
      policies: expect.arrayContaining([{ kind: 'ROW_FILTER', name: 'own', effect: "dept = 'CARDIO'" }]),
    },
    readers: nodes(
      { principal: 'admin', rows: 'ALL', masks: [] },
      { principal: 'ana', kind: 'USER', rows: 'FILTERED', masks: [{ policies: ['emails'] }] },
    ),
    before: nodes(),
  });
  expect(await ana.graphql(`{ ${plan} }`)).toMatchObject({
    scanPlan: { predicate: null, files: null, columns: null },
  });
});

test('history keeps its place while the table grows, and counts are withheld from a restricted reader', async () => {
  type Reply = { table: { history: { pageInfo: { endCursor: string } } } };
  const query = `query ($after: String) { table(name: "c.s.t") {
    detail { version numFiles lastModified properties { key } }
    history(first: 1, after: $after) { nodes { version operationMetrics { key } } pageInfo { hasNextPage endCursor } } } }`;
  const { table } = await run<Reply>(query);
  expect(table).toMatchObject({
    detail: { version: '1', numFiles: '2' },
    history: { ...nodes({ version: '1' }), pageInfo: { hasNextPage: true } },
  });
  await appendRows(join(weir.lake, 't'), [[3, 'c@example.org', 'ONCO']]);
  expect(await ana.graphql(query, { after: table.history.pageInfo.endCursor })).toMatchObject({
    table: {
      detail: { version: '2', numFiles: null },
      history: { ...nodes({ version: '0', operationMetrics: null }), pageInfo: { hasNextPage: false } },
    },
  });
});

test('the audit trail', async () => {
  const { auditHead } = await run<{ auditHead: string }>('{ auditHead }');
  const query = `query ($head: String) {
    reads: audit(principal: "ana", tag: {key: "pii"}, since: "2020-01-01T00:00:00Z") {
      nodes { principal door outcome rows object { name } columns { name tags { key value } } }
    }
    audit(on: {kind: TABLE, name: "c.s.v"}, action: "SET OWNER") { nodes { door before after } }
    verifyAudit(head: $head) { ok problem }
  }`;
  expect(await run(query, { head: auditHead })).toMatchObject({
    reads: nodes({
      principal: 'ana',
      door: 'sql',
      outcome: 'ALLOWED',
      rows: '1',
      object: { name: 'c.s.t' },
      columns: expect.arrayContaining([{ name: 'email', tags: [{ key: 'pii', value: 'email' }] }]),
    }),
    audit: nodes({ door: 'graphql', before: { owner: 'admin' }, after: { owner: 'ana' } }),
    verifyAudit: { ok: true, problem: null },
  });
  await expect(ana.graphql(query)).rejects.toMatchObject({ code: 'PERMISSION_DENIED' });
});

test('a list costs one lookup for all its items', async () => {
  const tables = vi.spyOn(weir.service(TableDescriptions), 'getEach');
  const principals = vi.spyOn(weir.service(Principals), 'byIds');
  await weir.graphql(`{
    schema(name: "c.s") { tables { nodes { columns { name } location } } }
    principals { nodes { attributes { key } groups { nodes { name } } } }
  }`);
  expect(tables.mock.calls.map(([, ids]) => ids.length)).toEqual([3]);
  expect(principals).toHaveBeenCalledOnce();
});
