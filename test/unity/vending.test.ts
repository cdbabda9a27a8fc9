import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { VendingHooks } from '#lib/governed-read/internal';
import { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { deltaTable, ok, outcome, tableKeys, unity } from './unity.fixture.js';

const COLUMNS = { id: 'long', dept: 'string', ssn: 'string' } as const;

let weir: TestWeir;
let ana: WeirClient;

beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0, gatewayPort: 0 });
  await weir.createTable('c.s.t', { columns: COLUMNS });
  await weir.sql('CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana');
  ana = await weir.as('ana');
});
afterEach(() => {
  vi.restoreAllMocks();
  weir.service(VendingHooks).writeGuards.clear();
});
afterAll(() => weir?.stop());

const statusOf = async (client: WeirClient, table: string, operation?: string) =>
  (await tableKeys(client, weir, table, operation)).status;

async function commitMappedColumns(path: string, version: number, names: string[]): Promise<void> {
  const fields = names.map((name, index) => ({
    name,
    type: 'string',
    nullable: true,
    metadata: { 'delta.columnMapping.id': index + 1, 'delta.columnMapping.physicalName': `col-${name}` },
  }));
  const metaData = {
    id: 'mapped',
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify({ type: 'struct', fields }),
    partitionColumns: [],
    configuration: { 'delta.columnMapping.mode': 'name' },
  };
  const actions = [{ protocol: { minReaderVersion: 2, minWriterVersion: 5 } }, { metaData }];
  await mkdir(join(path, '_delta_log'), { recursive: true });
  await writeFile(
    join(path, '_delta_log', `${String(version).padStart(20, '0')}.json`),
    actions.map((action) => JSON.stringify(action)).join('\n'),
  );
}

describe('keys to a table', () => {
  test('need SELECT to read, and MODIFY as well to write', async () => {
    expect([await statusOf(ana, 'c.s.t'), await statusOf(ana, 'c.s.t', 'READ_WRITE')]).toEqual([200, 403]);
    await weir.sql(`
      CREATE USER writer; GRANT USE CATALOG, USE SCHEMA, MODIFY ON CATALOG c TO writer;
      CREATE USER looker; GRANT BROWSE ON CATALOG c TO looker; CREATE USER stranger`);
    const [writer, looker] = [await weir.as('writer'), await weir.as('looker')];
    expect(await statusOf(writer, 'c.s.t', 'READ_WRITE')).toBe(403);
    expect(await statusOf(looker, 'c.s.t')).toBe(403);
    expect(await ok(looker, 'GET tables/c.s.t')).not.toHaveProperty('storage_location');
    expect(await outcome(looker, `GET ${deltaTable('c.s.t')}`)).toBe('403 PermissionDeniedException');
    expect(await statusOf(await weir.as('stranger'), 'c.s.t')).toBe(404);
    await weir.sql('GRANT SELECT ON TABLE c.s.t TO writer');
    expect(await statusOf(writer, 'c.s.t', 'READ_WRITE')).toBe(200);
  });

  test('are audited as a read of every column, and are not given if that fails', async () => {
    await weir.createTable('c.s.audited', { columns: COLUMNS });
    await weir.sql(`ALTER TABLE c.s.audited ALTER COLUMN ssn SET TAGS ('pii' = 'ssn')`);
    await statusOf(ana, 'c.s.audited');
    await statusOf(ana, 'c.s.audited', 'READ_WRITE');
    const { items } = await weir
      .service(AuditTrail)
      .query({ objectName: 'c.s.audited', principal: 'ana' }, {});
    expect(items.map((entry) => entry.outcome).sort()).toEqual(['ALLOWED', 'DENIED']);
    expect(items.find((entry) => entry.outcome === 'ALLOWED')).toMatchObject({
      action: 'VEND CREDENTIALS',
      door: 'unity',
      version: 0,
      columns: [{ name: 'id' }, { name: 'dept' }, { name: 'ssn', tags: { pii: 'ssn' } }],
    });
    vi.spyOn(weir.service(AuditTrail), 'record').mockRejectedValue(
      new WeirError('LIMIT_EXCEEDED', 'No room'),
    );
    expect(await tableKeys(ana, weir, 'c.s.audited')).toMatchObject({ body: { message: 'No room.' } });
  });

  test.each([
    ['filtered', `ROW FILTER p ON c.s.filtered AS (dept = 'ONCO')`],
    ['masked', 'COLUMN MASK p ON c.s.masked COLUMN ssn USING NULL'],
    ['hidden', 'COLUMN MASK p ON c.s.hidden COLUMN ssn USING HIDE'],
  ])('and its location are withheld where it is %s, at every route', async (table, policy) => {
    const name = `c.s.${table}`;
    const path = await weir.createTable(name, { columns: COLUMNS });
    expect(await ok(ana, `GET tables/${name}`)).toHaveProperty('storage_location');
    await weir.sql(`CREATE ${policy} EXCEPT admin`);

    const told = [
      await unity(ana, `GET tables/${name}`),
      await unity(ana, 'GET tables?catalog_name=c&schema_name=s'),
    ];
    const refused = [
      await tableKeys(ana, weir, name),
      await unity(ana, `GET ${deltaTable(name)}`),
      await unity(ana, `GET ${deltaTable(name)}/credentials?operation=READ`),
    ];
    expect([...told, ...refused].map(({ status }) => status)).toEqual([200, 200, 403, 403, 403]);
    for (const reply of [...told, ...refused]) {
      expect(JSON.stringify(reply)).not.toContain(path);
      expect(JSON.stringify(reply)).toContain('/delta-sharing');
    }
    expect(JSON.stringify(told[0]).includes('ssn')).toBe(table !== 'hidden');
    expect(await statusOf(weir, name)).toBe(200);
  });

  test('are withheld where a masked column was dropped, since the files keep it', async () => {
    const path = join(weir.lake, 'narrowed');
    await commitMappedColumns(path, 0, ['id', 'dept', 'ssn']);
    await weir.sql(
      `CREATE TABLE c.s.narrowed LOCATION '${path}'; CREATE COLUMN MASK p ON c.s.narrowed COLUMN ssn USING NULL`,
    );
    await commitMappedColumns(path, 1, ['id', 'dept']);
    await weir.sql('REFRESH TABLE c.s.narrowed');
    expect(await statusOf(ana, 'c.s.narrowed')).toBe(403);
    const table = await ok(ana, 'GET tables/c.s.narrowed');
    expect(table).toMatchObject({ columns: [{ name: 'id' }, { name: 'dept' }] });
    expect(table).not.toHaveProperty('storage_location');
  });

  test('can be withheld from writers by a guard', async () => {
    weir.service(VendingHooks).writeGuards.add(async ({ securable }) => {
      throw new WeirError('PERMISSION_DENIED', `${securable.fullName} is held`);
    });
    expect(await tableKeys(weir, weir, 'c.s.t', 'READ_WRITE')).toMatchObject({
      status: 403,
      body: { message: 'c.s.t is held.' },
    });
    expect(await statusOf(weir, 'c.s.t')).toBe(200);
  });

  test("and its location is the gateway's in the governed mode, for a restricted reader but for no stranger", async () => {
    await weir.createTable('c.s.served', { columns: COLUMNS, properties: { 'delta.appendOnly': 'true' } });
    await weir.sql(
      `CREATE ROW FILTER p ON c.s.served AS (id > 1); CREATE USER browser; GRANT BROWSE ON CATALOG c TO browser`,
    );
    const url = 's3://weir/c/s/served';
    const governed = (client: WeirClient) => new WeirClient(`${weir.url}/governed`, client.token);
    const table = await ok(governed(ana), 'GET tables/c.s.served');
    expect([table['storage_location'], table['properties']]).toEqual([url, {}]);
    expect(await ok(new WeirClient(weir.server.gatewayUrl, ana.token), 'GET tables/c.s.served')).toEqual(
      table,
    );
    expect(await ok(governed(ana), `GET ${deltaTable('c.s.served')}`)).toMatchObject({
      metadata: { location: url },
    });
    expect(await tableKeys(governed(ana), weir, 'c.s.served')).toMatchObject({
      body: { url, aws_temp_credentials: { access_key_id: expect.any(String) } },
    });
    expect(await statusOf(governed(await weir.as('browser')), 'c.s.served')).toBe(403);
  });
});

describe('keys to other files', () => {
  const onPath = async (url: string, operation: string) =>
    (await unity(ana, 'POST temporary-path-credentials', { url, operation })).status;

  test("follow a volume's privileges", async () => {
    const { volume_id } = await ok(weir, 'POST volumes', {
      catalog_name: 'c',
      schema_name: 's',
      name: 'v',
      volume_type: 'MANAGED',
    });
    const statuses = () =>
      Promise.all(
        ['READ_VOLUME', 'WRITE_VOLUME'].map(
          async (operation) =>
            (await unity(ana, 'POST temporary-volume-credentials', { volume_id, operation })).status,
        ),
      );
    expect(await statuses()).toEqual([404, 404]);
    await weir.sql('GRANT READ VOLUME ON VOLUME c.s.v TO ana');
    expect(await statuses()).toEqual([200, 403]);
    await weir.sql('GRANT WRITE VOLUME ON VOLUME c.s.v TO ana');
    expect(await statuses()).toEqual([200, 200]);
  });

  test("follow a location's privileges, and never reach a table by any spelling", async () => {
    const zone = join(weir.lake, 'zone');
    const table = await weir.writeTable('zone/tables/t', { columns: COLUMNS });
    await mkdir(join(zone, 'raw'));
    await writeFile(join(zone, 'raw/a.csv'), 'a');
    await symlink(table, join(zone, 'link'));
    await weir.sql(`
      CREATE EXTERNAL LOCATION zone URL '${zone}'; CREATE TABLE c.s.zoned LOCATION '${table}';
      GRANT CREATE EXTERNAL TABLE ON EXTERNAL LOCATION zone TO ana`);
    expect(await onPath(`${zone}/new`, 'PATH_CREATE_TABLE')).toBe(200);
    expect(await onPath(`${zone}/raw`, 'PATH_CREATE_TABLE')).toBe(403);
    expect(await onPath(`${zone}/raw`, 'PATH_READ')).toBe(403);
    await weir.sql('GRANT READ FILES ON EXTERNAL LOCATION zone TO ana');
    expect([
      await onPath(`${zone}/raw`, 'PATH_READ'),
      await onPath(`${zone}/raw`, 'PATH_READ_WRITE'),
    ]).toEqual([200, 403]);
    for (const url of [
      table,
      `${table}/_delta_log`,
      `${zone}/tables`,
      zone,
      `${zone}/raw/../tables/t/`,
      `${zone}/link`,
      weir.lake,
      weir.options.dataDirectory,
    ])
      expect(await onPath(url, 'PATH_READ'), url).toBe(403);
  });
});
