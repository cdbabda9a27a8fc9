import { beforeAll, describe, expect, test, vi } from 'vitest';
import { accessKeyFor } from '../gateway/client.fixture.js';
import { expectedRows } from '../gateway/policy-set.fixture.js';
import type { TestWeir } from '../support/weir.js';
import { documented } from './engine.fixture.js';
import { icebergCases, useEngine } from './iceberg.cases.js';
import { startTrino, type Trino } from './trino.fixture.js';

type Reader = 'ana' | 'bo';

let weir: TestWeir;
let trino: Trino;
let tokens: Record<Reader, string>;

useEngine(async (started) => {
  weir = started;
  await weir.sql('CREATE SERVICE PRINCIPAL trino; GRANT USE CATALOG ON CATALOG c TO trino');
  tokens = { ana: (await weir.as('ana')).token, bo: (await weir.as('bo')).token };
  const { accessKeyId, secretAccessKey } = await accessKeyFor(weir, 'ana');
  const catalog = (changes: Record<string, string>) =>
    documented('trino.md', 'connector.name=iceberg', { 'http://weir:8080': weir.url, ...changes });
  trino = await startTrino({
    'catalog/c.properties': catalog({ TOKEN: tokens.ana }),
    'catalog/oauth.properties': catalog({ 'token=TOKEN': `credential=${accessKeyId}:${secretAccessKey}` }),
    'catalog/own.properties': {
      ...catalog({ TOKEN: (await weir.as('trino')).token }),
      ...documented('trino.md', 'session=USER'),
    },
  });
  return trino;
});
// The node announces its catalogs some seconds after its start.
beforeAll(async () => {
  await vi.waitFor(() => trino.sql('anyone', 'SELECT * FROM c.s.plain'), { timeout: 60_000, interval: 500 });
});

describe('as one principal', () => {
  const sql = (statement: string) => trino.sql('anyone', statement);
  const column = async (statement: string) => (await sql(statement)).map((row) => Object.values(row)[0]);

  icebergCases({
    catalog: 'c',
    weir: () => weir,
    sql,
    atVersion: (version) => `FOR VERSION AS OF BIGINT '${version}'`,
    home: ['Oslo', '******00'],
    spellings: { seen: '2024-03-10 01:02:03.456789 UTC', nest: [3, ['z']] },
  });

  test('client credentials work in place of a token', async () => {
    expect(await sql('SELECT * FROM oauth.s.plain ORDER BY id')).toEqual(expectedRows('ana', 'plain'));
  });

  test('SHOW and information_schema list what the principal may see', async () => {
    const columns = ['id', 'dept', 'email', 'site'];
    expect(await column('SHOW SCHEMAS IN c')).toEqual(['information_schema', 's', 'system']);
    expect(await column('SHOW TABLES IN c.s')).toEqual(expect.arrayContaining(['plain', 'sites']));
    expect(await column('SHOW COLUMNS IN c.s.plain')).toEqual(columns);
    expect(await column('SHOW CREATE TABLE c.s.plain')).toEqual([expect.not.stringContaining('ssn')]);
    expect(await column('SELECT table_name FROM c.information_schema.tables')).not.toContain('plans');
  });

  test('a table that cannot be loaded does not stop the listing of columns', async () => {
    await weir.createTable('c.s.closed', { columns: { id: 'integer' } });
    await weir.sql(`
      DENY SELECT ON TABLE c.s.closed TO ana; GRANT BROWSE ON TABLE c.s.closed TO ana;
      CREATE TABLE c.s.\`no#url\` (id INT) LOCATION '${weir.lake}/no-url'`);
    const all = await sql(
      "SELECT table_name, column_name FROM c.information_schema.columns WHERE table_schema = 's'",
    );
    expect(
      all.filter(({ table_name }) => table_name === 'plain').map(({ column_name }) => column_name),
    ).toEqual(['id', 'dept', 'email', 'site']);
    const comments = "SELECT table_name FROM system.metadata.table_comments WHERE catalog_name = 'c'";
    expect(await column(comments)).toContain('plain');
  });

  test('statistics and metadata tables tell of no hidden row or raw value', async () => {
    expect(await sql('SHOW STATS FOR c.s.plain')).toContainEqual(
      expect.objectContaining({ column_name: null, row_count: 4 }),
    );
    for (const kind of ['files', 'partitions', 'manifests', 'snapshots', 'history', 'properties']) {
      const rows = await sql(`SELECT * FROM c.s."plain$${kind}"`);
      expect(rows, kind).not.toEqual([]);
      expect(JSON.stringify(rows), kind).not.toMatch(/ONCO|north|person|ssn/);
    }
  });

  test("a query's JSON holds neither the token nor a vended key", async () => {
    await sql('SELECT * FROM c.s.plain');
    const told = await trino.lastQueryJson('anyone');
    expect(told).toContain('s3://weir/c/s/plain');
    expect(told).not.toContain(tokens.ana);
    expect(told).not.toContain('s3.secret-access-key');
  });
});

describe('as each user', () => {
  const QUERY = 'SELECT * FROM own.s.plain ORDER BY id';
  const read = (user: string, token: string, source = 'cli') =>
    trino.sql(user, QUERY, { 'x-trino-extra-credential': `token=${token}`, 'x-trino-source': source });

  test('users get their own rows, in turn and at the same time', async () => {
    const readers = ['ana', 'bo', 'ana', 'bo'] as const;
    const expected = readers.map((reader) => expectedRows(reader, 'plain'));
    for (const [index, reader] of readers.entries())
      expect(await read(reader, tokens[reader])).toEqual(expected[index]);
    expect(await Promise.all(readers.map((reader) => read(reader, tokens[reader])))).toEqual(expected);
  });

  test('a name alone gets nothing, even right after its owner has read', async () => {
    await read('ana', tokens.ana);
    await expect(trino.sql('ana', QUERY, { 'x-trino-source': 'cli' })).rejects.toThrow(/Failed to load/);
    expect(await trino.lastQueryJson('ana')).toContain('not signed');
    await expect(read('ana', 'wrong')).rejects.toThrow(/Failed to load/);
  });

  test('an access key works in place of a token', async () => {
    const { accessKeyId, secretAccessKey } = await accessKeyFor(weir, 'bo');
    const extra = { 'x-trino-extra-credential': `credential=${accessKeyId}:${secretAccessKey}` };
    expect(await trino.sql('bo', QUERY, extra)).toEqual(expectedRows('bo', 'plain'));
  });

  test('the token decides, whatever the name', async () => {
    await read('ana', tokens.ana);
    expect(await read('ana', tokens.bo)).toEqual(expectedRows('bo', 'plain'));
  });

  test('a name and a source that spell the same as another pair share no session', async () => {
    await read('ana-lyst', tokens.ana, 'cli');
    expect(await read('ana', tokens.bo, 'lyst-cli')).toEqual(expectedRows('bo', 'plain'));
  });
});
