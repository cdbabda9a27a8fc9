import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { FileServer } from '#lib/governed-read/internal';
import { appendRows } from '../support/tables.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { download, filesOf, linesOf, rowsIn, SharingClient, tablePath } from './client.fixture.js';
import { openClinic, ownDepartment, shareTable, visit } from './clinic.fixture.js';

const TABLE = tablePath('sh.s.t');
let weir: TestWeir;
let cardio: SharingClient;
let ana: SharingClient;
let path: string;

beforeAll(async () => {
  weir = await startWeir();
  ({ cardio } = await openClinic(weir));
  await shareTable(weir, 't');
  path = await shareTable(weir, 'own', ownDepartment('own'));
  for (const name of ['c.other.a', 'c.other.b', 'c.other.closed', 'hidden.s.t'])
    await weir.createTable(name, { columns: { id: 'long' } });
  ana = await SharingClient.from(
    weir,
    `
    ALTER SHARE sh ADD TABLE c.other.a AS alias.b; CREATE SHARE ungranted;
    CREATE USER ana WITH ATTRIBUTES (dept = 'ONCO'); GRANT USE CATALOG, USE SCHEMA, SELECT, BROWSE ON CATALOG c TO ana;
    DENY SELECT ON TABLE c.other.closed TO ana; GRANT BROWSE ON CATALOG hidden TO ana; CREATE PROFILE FOR ana`,
  );
});
afterAll(() => weir?.stop());

async function listed(client: SharingClient, route: string, maxResults = 1): Promise<string[]> {
  const names: string[] = [];
  for (let token: string | undefined = ''; token !== undefined;) {
    const response = await client.fetch(
      `/delta-sharing/shares${route}?maxResults=${maxResults}&pageToken=${token}`,
    );
    const page = (await response.json()) as { items: Record<string, string>[]; nextPageToken?: string };
    expect(page.items.length).toBeLessThanOrEqual(maxResults);
    names.push(
      ...page.items.map(({ share, schema, name }) => [share, schema, name].filter(Boolean).join('.')),
    );
    token = page.nextPageToken;
  }
  return names;
}

async function refusal(answer: Promise<Response>): Promise<string> {
  const response = await answer;
  const body = (await response.json()) as { errorCode: string };
  expect(body).toEqual({ errorCode: expect.any(String), message: expect.any(String) });
  return `${response.status} ${body.errorCode}`;
}

describe('listings', () => {
  test('give a recipient its shares, under their shared names', async () => {
    expect(await listed(cardio, '')).toEqual(['sh']);
    expect(await listed(cardio, '/SH/schemas')).toEqual(['sh.alias', 'sh.s']);
    expect(await listed(cardio, '/sh/schemas/S/tables')).toEqual(['sh.s.own', 'sh.s.t']);
    expect(await listed(cardio, '/sh/all-tables')).toEqual(['sh.alias.b', 'sh.s.own', 'sh.s.t']);
    expect(await (await cardio.fetch('/delta-sharing/shares/sh')).json()).toEqual({
      share: { name: 'sh', id: expect.any(String) },
    });
    expect(await (await cardio.fetch('/delta-sharing/shares?maxResults=0')).json()).toEqual({
      items: [],
      nextPageToken: expect.any(String),
    });
  });

  test('give a user each readable catalog as a share', async () => {
    expect(await listed(ana, '')).toEqual(['c']);
    expect(await listed(ana, '/c/schemas')).toEqual(['c.other', 'c.s']);
    for (const size of [1, 2, 3, 5000])
      expect(await listed(ana, '/c/all-tables', size)).toEqual([
        'c.other.a',
        'c.other.b',
        'c.s.own',
        'c.s.t',
      ]);
    expect(await ana.ids('c.s.own')).toEqual([2, 4, 6, 8]);
    await expect(ana.query('c.other.closed')).rejects.toThrow(/^403/);
  });

  test.each([
    'ungranted',
    'missing',
    'c',
    'sh/schemas/other/tables',
    'sh/schemas/other/tables/a/metadata',
    'a%00b',
    'sh/schemas/s/tables/%00/version',
  ])('%s does not exist for the recipient', async (route) =>
    expect(await refusal(cardio.fetch(`/delta-sharing/shares/${route}`))).toBe('404 RESOURCE_DOES_NOT_EXIST'),
  );
});

describe('queries', () => {
  test('give versions and metadata, and the past only with history', async () => {
    const versionAt = async (route: string, method = 'GET') =>
      (await cardio.fetch(TABLE + route, { method })).headers.get('delta-table-version');
    expect([await versionAt('/version'), await versionAt('', 'HEAD'), await versionAt('/metadata')]).toEqual([
      '1',
      '1',
      '1',
    ]);
    expect([
      await versionAt('/version?startingTimestamp=2000-01-01T00:00:00Z'),
      await versionAt('/metadata?version=0'),
    ]).toEqual(['0', '0']);
    expect((await linesOf(cardio.fetch(`${TABLE}/metadata`)))[1]?.metaData).toMatchObject({
      partitionColumns: ['site'],
      configuration: { enableChangeDataFeed: 'true' },
    });
    expect(await cardio.ids('sh.s.t', { version: 0 })).toEqual([]);
    for (const body of [{ version: 0 }, { timestamp: '2100-01-01T00:00:00Z' }, { startingVersion: 0 }]) {
      await expect(cardio.query('sh.alias.b', body)).rejects.toThrow(/^403 .*without its history/);
    }
    for (const route of [
      'changes?startingVersion=0',
      'metadata?version=0',
      'version?startingTimestamp=2000-01-01T00:00:00Z',
    ]) {
      expect(await refusal(cardio.fetch(`${tablePath('sh.alias.b')}/${route}`))).toBe(
        '403 PERMISSION_DENIED',
      );
    }
  });

  test('use the hints that they can, and ignore the others', async () => {
    const site = { op: 'column', name: 'site', valueType: 'string' };
    const json = (child: object) =>
      JSON.stringify({
        op: 'equal',
        children: [child, { op: 'literal', value: 'south', valueType: 'string' }],
      });
    expect(await cardio.ids('sh.s.t', { jsonPredicateHints: json(site), limitHint: 1 })).toEqual([
      5, 6, 7, 8,
    ]);
    expect(await cardio.ids('sh.s.t', { limitHint: 4 })).toHaveLength(4);
    expect(await cardio.ids('sh.s.t', { limitHint: 1, predicateHints: [`dept = 'ONCO'`] })).toHaveLength(8);
    const deep = `${'{"op":"not","children":['.repeat(3000)}{}${']}'.repeat(3000)}`;
    for (const jsonPredicateHints of ['{', 'null', '{"op":"like"}', json({ ...site, name: 'nope' }), deep]) {
      expect(await cardio.files('sh.s.t', { jsonPredicateHints, limitHint: 1 })).toHaveLength(2);
    }
    const predicateHints = [
      '(((',
      'nope = 1',
      'id',
      'site = current_user()',
      'id IN (SELECT id FROM c.other.a)',
      '('.repeat(50_000),
    ];
    expect(await cardio.files('sh.s.t', { predicateHints, limitHint: 1 })).toHaveLength(2);
  });

  test('keep their version across pages and refreshes, but not a policy', async () => {
    const first = await cardio.query('sh.s.own', { maxFiles: 1, includeRefreshToken: true });
    const { nextPageToken: pageToken, refreshToken } = first.at(-1)!.endStreamAction!;
    await appendRows(path, [visit(9)]);
    const second = await cardio.query('sh.s.own', { maxFiles: 1, pageToken });
    expect(second.at(-1)?.endStreamAction).toEqual({ minUrlExpirationTimestamp: expect.any(Number) });
    expect((await rowsIn(filesOf([...first, ...second]))).map(({ id }) => id)).toEqual([1, 3, 5, 7]);
    expect(await cardio.ids('sh.s.own', { refreshToken })).toEqual([1, 3, 5, 7]);
    expect(await cardio.ids('sh.s.own')).toEqual([1, 3, 5, 7, 9]);
    await expect(cardio.query('sh.s.t', { pageToken })).rejects.toThrow(/^400/);
    await weir.sql('CREATE RESTRICTIVE ROW FILTER few ON c.s.own AS (id > 1)');
    await expect(cardio.query('sh.s.own', { pageToken })).rejects.toThrow(/^400 .*has changed/);
    expect(await cardio.ids('sh.s.own', { refreshToken })).toEqual([3, 5, 7]);
  });

  test('answer in the format that was asked for', async () => {
    const ask = (capabilities: string) =>
      cardio.post(`${TABLE}/query`, {}, { 'delta-sharing-capabilities': capabilities, fileidhash: 'Delta' });
    const both = await ask('responseformat=delta,parquet;readerfeatures=deletionvectors');
    expect([both.headers.get('delta-sharing-capabilities'), both.headers.get('fileidhash')]).toEqual([
      'responseformat=parquet',
      'delta',
    ]);
    expect(await both.text()).not.toContain('endStreamAction');
    expect(await linesOf(ask('responseFormat=delta;includeEndStreamAction=true'))).toMatchObject([
      { protocol: { deltaProtocol: { minReaderVersion: 1 } } },
      { metaData: { deltaMetadata: { partitionColumns: ['site'] } } },
      { file: { deltaSingleAction: { add: { dataChange: true } } } },
      { file: {} },
      { endStreamAction: {} },
    ]);
    expect(await refusal(ask('responseformat=orc'))).toBe('400 INVALID_PARAMETER_VALUE');
  });

  test.each([
    [[]],
    ['x'],
    [{ version: -1 }],
    [{ version: 1.5 }],
    [{ version: 1e30 }],
    [{ timestamp: 'today' }],
    [{ version: 1, timestamp: '2024-01-01T00:00:00Z' }],
    [{ version: 1, startingVersion: 1 }],
    [{ startingVersion: 9 }],
    [{ predicateHints: 'id = 1' }],
    [{ maxFiles: 0 }],
    [{ pageToken: 'v9.AAAA' }],
    [{ refreshToken: 'x' }],
  ])('refuse the body %j', async (body) => {
    expect(await refusal(cardio.post(`${TABLE}/query`, body))).toBe('400 INVALID_PARAMETER_VALUE');
  });

  test.each([
    '/delta-sharing/shares?maxResults=-1',
    '/delta-sharing/shares?pageToken=x',
    `${TABLE}/changes`,
    `${TABLE}/changes?startingVersion=1&endingVersion=0`,
    `${TABLE}/changes?startingVersion=0&startingVersion=1`,
  ])('refuse %s', async (route) =>
    expect(await refusal(cardio.fetch(route))).toBe('400 INVALID_PARAMETER_VALUE'),
  );
});

test("a recipient's fetches wait behind its own, and keep nobody else waiting", async () => {
  const [[own], [other]] = [await cardio.files('sh.s.t'), await ana.files('c.s.t')];
  const server = weir.service(FileServer);
  const open = server.open.bind(server);
  let release;
  const held = new Promise((resolve) => (release = resolve));
  let [opened, reading] = [0, 0];
  vi.spyOn(server, 'open').mockImplementation(async (caller, ...rest) => {
    const file = await open(caller, ...rest);
    if (caller.principalName === 'ana') return file;
    opened++;
    async function* read(range) {
      reading++;
      await held;
      yield* file.read(range);
    }
    return { ...file, read };
  });

  const fetches = Array.from({ length: 20 }, () => download(own));
  await vi.waitFor(() => expect(opened).toBe(20), 20_000);
  expect((await download(other)).byteLength).toBe(other.size);
  expect(reading).toBe(16);
  release();
  for (const bytes of await Promise.all(fetches)) expect(bytes.byteLength).toBe(own.size);
});

test.each(['sh.s.t', 'sh.s.own'])('the files of %s answer HEAD and ranges', async (table) => {
  const [{ url, size }] = (await cardio.files(table)) as [{ url: string; size: number }];
  const whole = await download({ url });
  const get = (range: string) => fetch(url, { headers: { range } });
  expect((await fetch(url, { method: 'HEAD' })).headers.get('content-length')).toBe(String(size));
  for (const [range, start, end] of [
    ['4-9', 4, 10],
    ['-8', size - 8, size],
    ['9-', 9, size],
    ['9-999999', 9, size],
    ['-999999', 0, size],
  ] as const) {
    const response = await get(`bytes=${range}`);
    expect([response.status, response.headers.get('content-range')]).toEqual([
      206,
      `bytes ${start}-${end - 1}/${size}`,
    ]);
    expect(await response.arrayBuffer()).toEqual(whole.slice(start, end));
  }
  expect(await (await get('bytes=0-1,5-6')).arrayBuffer()).toEqual(whole);
  for (const range of [`bytes=${size}-`, 'bytes=9-4', 'bytes=-0'])
    expect(await refusal(get(range))).toMatch(/^416/);
  for (const range of ['bytes=a-b', 'rows=0-1', 'bytes=']) expect(await refusal(get(range))).toMatch(/^400/);
  expect(await refusal(fetch(url.slice(0, -5)))).toBe('403 PERMISSION_DENIED');
});

describe('shares and recipients', () => {
  test("a recipient's token opens no other door, and it is not in everyone", async () => {
    expect((await cardio.refusal('SELECT 1')).status).toBe(401);
    await weir.sql('GRANT SELECT ON SHARE ungranted TO everyone');
    expect([await listed(cardio, ''), await listed(ana, '')]).toEqual([['sh'], ['c']]);
    expect((await weir.refusal('GRANT SELECT ON TABLE c.s.t TO cardio')).code).toBe('INVALID_ARGUMENT');
  });

  test('sharing a table takes SELECT and MANAGE on it', async () => {
    await weir.sql('GRANT CREATE SHARE ON METASTORE TO ana');
    expect((await ana.refusal('CREATE SHARE hers; ALTER SHARE hers ADD TABLE c.s.t')).message).toMatch(
      /lacks MANAGE/,
    );
    await weir.sql('GRANT MANAGE ON SCHEMA c.other TO ana');
    expect((await ana.refusal('ALTER SHARE hers ADD TABLE c.other.closed')).message).toMatch(/lacks SELECT/);
    expect(await ana.rows('ALTER SHARE hers ADD TABLE c.other.b; SHOW ALL IN SHARE hers')).toMatchObject([
      { shared_as: 'other.b', history: false },
    ]);
    expect((await ana.refusal('CREATE RECIPIENT friend')).code).toBe('PERMISSION_DENIED');
  });

  test('a rotation can keep the old token for a while', async () => {
    const first = await SharingClient.from(weir, 'CREATE RECIPIENT rotating EXPIRES IN 30 DAYS');
    const second = await SharingClient.from(
      weir,
      'ALTER RECIPIENT rotating ROTATE TOKEN KEEP OLD FOR 1 HOUR',
    );
    const statuses = () =>
      Promise.all(
        [first, second].map(async (client) => (await client.fetch('/delta-sharing/shares')).status),
      );
    expect(await statuses()).toEqual([200, 200]);
    await weir.sql('ALTER RECIPIENT rotating ROTATE TOKEN');
    expect(await statuses()).toEqual([401, 401]);
    expect(await refusal(first.fetch('/delta-sharing/shares'))).toBe('401 UNAUTHENTICATED');
  });
});
