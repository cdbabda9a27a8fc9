import { readdirSync, utimesSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListBucketsCommand,
  ListObjectsCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type GetObjectCommandInput,
  type S3Client,
  type S3ServiceException,
} from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { parquetReadObjects } from 'hyparquet';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { RewriteCache } from '#lib/governed-read/internal';
import { KeySecrets } from '#lib/identity/internal';
import { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { accessKeyFor, gatewayUrlOf, s3ClientOf, type Keys } from './client.fixture.js';
import { installPolicySet } from './policy-set.fixture.js';

const Bucket = 'weir';
const HINT = 'c/s/plain/_delta_log/_last_checkpoint';
const UNITY = '/api/2.1/unity-catalog';
const NUMBERS = { columns: { id: 'integer' }, rows: [[1], [2], [3]] } as const;

let weir: TestWeir;
let keys: Keys;
let ana: S3Client;

beforeAll(async () => {
  weir = await startWeir();
  await installPolicySet(weir);
  keys = await accessKeyFor(weir, 'ana');
  ana = s3ClientOf(weir, keys);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});
afterAll(() => weir?.stop());

async function get(Key: string, more: Partial<GetObjectCommandInput> = {}, client = ana): Promise<Buffer> {
  const { Body } = await client.send(new GetObjectCommand({ Bucket, Key, ...more }));
  return Buffer.from(await Body!.transformToByteArray());
}

async function list(Prefix: string, Delimiter?: string, client = ana): Promise<string[]> {
  const { Contents = [], CommonPrefixes = [] } = await client.send(
    new ListObjectsV2Command({ Bucket, Prefix, Delimiter }),
  );
  return [...Contents.map(({ Key }) => Key!), ...CommonPrefixes.map((each) => each.Prefix!)];
}

const outcomeOf = (work: Promise<unknown>): Promise<string> =>
  work.then(
    () => 'served',
    ({ name, $metadata }: S3ServiceException) => `${$metadata.httpStatusCode} ${name}`,
  );
const withKeys = (given: Keys, key = HINT, config = {}) =>
  outcomeOf(get(key, {}, s3ClientOf(weir, given, config)));

test('the log holds the governed table at the lowest protocol, and nothing hidden', async () => {
  await get('c/s/advanced/_delta_log/_last_checkpoint');
  const checkpoint = (await list('c/s/advanced/_delta_log/')).at(-3);
  expect(checkpoint).toMatch(/\/0{19}3\.checkpoint\.parquet$/);
  const actions = await parquetReadObjects({ file: new Uint8Array(await get(checkpoint!)).buffer });
  const text = JSON.stringify(actions, (_, value) => (typeof value === 'bigint' ? Number(value) : value));
  expect(actions.at(-1)!['protocol']).toMatchObject({ minReaderVersion: 1 });
  expect(text).toContain('contact');
  expect(text).not.toMatch(/ssn|ONCO|person|north|south|columnMapping/);
  const sizes = actions
    .slice(1, -1)
    .map(async ({ add }) => (await get(`c/s/advanced/${add.path}`)).length - Number(add.size));
  expect(await Promise.all(sizes)).toEqual([0, 0]);
});

test('listings browse what is visible, and page alike in both versions', async () => {
  expect((await ana.send(new ListBucketsCommand({}))).Buckets).toMatchObject([{ Name: Bucket }]);
  expect([await list('', '/'), await list('c/', '/'), await list('c/s/p', '/')]).toEqual([
    ['c/'],
    ['c/s/'],
    ['c/s/plain/'],
  ]);
  expect(await list('c/s/plain/', '/')).toEqual(['c/s/plain/_delta_log/', 'c/s/plain/data/']);
  expect(await list('c/s/plain/data/', '-')).toEqual([expect.stringMatching(/^c.s.plain.data.\w{8}-$/)]);
  expect([
    await list('c/sec/doctors/'),
    await list('c/s/missing/'),
    await list('c//'),
    await list('c/s/a b&.x/'),
  ]).toEqual([[], [], [], []]);
  const all = await list('c/');
  expect(all).toHaveLength(22);
  expect(all).toEqual(all.toSorted());
  const [first, second]: [string[], string[]] = [[], []];
  for (let token: string | undefined, more = true; more;) {
    const page = await ana.send(new ListObjectsV2Command({ Bucket, MaxKeys: 3, ContinuationToken: token }));
    second.push(...page.Contents!.map(({ Key }) => Key!));
    [token, more] = [page.NextContinuationToken, page.IsTruncated!];
  }
  for (let more = true; more;) {
    const page = await ana.send(new ListObjectsCommand({ Bucket, MaxKeys: 4, Marker: first.at(-1) }));
    first.push(...page.Contents!.map(({ Key }) => Key!));
    more = page.IsTruncated!;
  }
  expect([first, second]).toEqual([all, all]);
});

test('ranges, conditions and presigned URLs', async () => {
  const [Key = ''] = await list('c/s/plain/data/');
  const whole = await get(Key);
  const { ETag, ContentLength, LastModified } = await ana.send(new HeadObjectCommand({ Bucket, Key }));
  expect(ContentLength).toBe(whole.length);
  expect(await get(Key, { Range: 'bytes=2-9', IfMatch: ETag })).toEqual(whole.subarray(2, 10));
  expect(await get(Key, { Range: 'bytes=-4' })).toEqual(Buffer.from('PAR1'));
  const refused = [
    { Range: `bytes=${whole.length}-` },
    { Range: 'rows=1' },
    { IfMatch: '"x"' },
    { IfUnmodifiedSince: new Date(0) },
  ];
  expect(await Promise.all(refused.map((more) => outcomeOf(get(Key, more))))).toEqual([
    '416 InvalidRange',
    '400 InvalidArgument',
    '412 PreconditionFailed',
    '412 PreconditionFailed',
  ]);
  for (const more of [{ IfNoneMatch: ETag }, { IfModifiedSince: LastModified }])
    expect(await outcomeOf(get(Key, more))).toMatch(/^304/);

  const urlAt = (signingDate: Date) =>
    getSignedUrl(ana, new GetObjectCommand({ Bucket, Key }), { expiresIn: 60, signingDate });
  expect(Buffer.from(await (await fetch(await urlAt(new Date()))).arrayBuffer())).toEqual(whole);
  expect(await (await fetch(await urlAt(new Date(Date.now() - 61_000)))).text()).toContain(
    'Request has expired',
  );
});

test.each([
  ['GET', GetObjectCommand],
  ['HEAD', HeadObjectCommand],
])('the reply to a %s stays out of caches, and names its request', async (method, Command) => {
  const response = await fetch(await getSignedUrl(ana, new Command({ Bucket, Key: HINT })), { method });
  await response.arrayBuffer();
  expect([response.status, response.headers.get('cache-control')]).toEqual([200, 'no-store']);
  expect(response.headers.get('x-amz-request-id')).toMatch(/^[\da-f-]{36}$/);
});

test("bad input gets S3's errors", async () => {
  const [file = ''] = await list('c/s/plain/data/');
  expect({
    signature: await withKeys({ ...keys, secretAccessKey: 'wrong' }),
    unknown: await withKeys({ ...keys, accessKeyId: `WEIR${'0'.repeat(20)}` }),
    session: await withKeys({ ...keys, sessionToken: 'v1.made-up' }),
    skew: await withKeys(keys, HINT, { systemClockOffset: -16 * 60_000 }),
    anothersFile: await withKeys(await accessKeyFor(weir, 'bo'), file),
    dots: await outcomeOf(get(`c/s/plain/../advanced/_delta_log/_last_checkpoint`)),
    hidden: await outcomeOf(get('c/sec/doctors/_delta_log/_last_checkpoint')),
    future: await outcomeOf(get(`c/s/plain/_delta_log/${'9'.padStart(20, '0')}.json`)),
    bucket: await outcomeOf(get(HINT, { Bucket: 'lake' })),
    put: await outcomeOf(ana.send(new PutObjectCommand({ Bucket, Key: file, Body: 'x' }))),
    delete: await outcomeOf(ana.send(new DeleteObjectCommand({ Bucket, Key: file }))),
  }).toEqual({
    signature: '403 SignatureDoesNotMatch',
    unknown: '403 InvalidAccessKeyId',
    session: '400 InvalidToken',
    skew: '403 RequestTimeTooSkewed',
    anothersFile: '403 AccessDenied',
    dots: '400 InvalidArgument',
    hidden: '404 NoSuchKey',
    future: '404 NoSuchKey',
    bucket: '404 NoSuchBucket',
    put: '403 AccessDenied',
    delete: '403 AccessDenied',
  });
  expect(await (await fetch(`${gatewayUrlOf(weir)}/weir/${file}`)).text()).toContain(
    '<Code>AccessDenied</Code>',
  );
  const status = new Promise((resolve) =>
    request(gatewayUrlOf(weir), { path: '/weir/%zz' }, (reply) => resolve(reply.resume().statusCode)).end(),
  );
  expect(await status).toBe(400);
});

test('a key ends by revocation, expiry and disabling, outlasts a rotation, and is no bearer token', async () => {
  await weir.sql('CREATE USER cy; ALTER GROUP doctors ADD cy');
  const [revoked, brief, lasting] = [
    await accessKeyFor(weir, 'cy'),
    await accessKeyFor(weir, 'cy', 'EXPIRES IN 1 MINUTE'),
    await accessKeyFor(weir, 'cy'),
  ];
  await weir.sql('ROTATE KEYS');
  expect(await Promise.all([revoked, brief, lasting].map((each) => withKeys(each)))).toEqual([
    'served',
    'served',
    'served',
  ]);
  expect(await (await weir.as('bo')).refusal(`DROP ACCESS KEY '${revoked.accessKeyId}'`)).toMatchObject({
    code: 'NOT_FOUND',
  });
  expect(await new WeirClient(weir.url, lasting.secretAccessKey).refusal('SHOW CATALOGS')).toMatchObject({
    status: 401,
  });
  await weir.graphql(`mutation { revokeAccessKey(accessKeyId: "${revoked.accessKeyId}") { warnings } }`);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
  expect([await withKeys(revoked), await withKeys(brief)]).toEqual([
    '403 InvalidAccessKeyId',
    '403 InvalidAccessKeyId',
  ]);
  vi.useRealTimers();
  await weir.sql('ALTER USER cy DISABLE; ALTER USER cy ENABLE');
  expect(await withKeys(lasting)).toBe('403 InvalidAccessKeyId');
  expect([
    (await weir.rows('SHOW ACCESS KEYS FOR cy')).length,
    await weir.rows('SHOW TOKENS FOR cy'),
  ]).toEqual([3, []]);
});

test('a commit rewrites only new files, and a group or mapping change ends the old names', async () => {
  await weir.createTable('c.s.live', NUMBERS);
  await weir.sql(
    `CREATE GROUP few; CREATE ROW FILTER f ON c.s.live AS (id <> 2 AND (id < 3 OR NOT is_member('few'))) EXCEPT admins`,
  );
  const reader = await weir.as('ana');
  expect(await weir.rows('PREPARE TABLE c.s.live FOR ana')).toMatchObject([{ version: 1, files: null }]);
  expect(await reader.refusal('PREPARE TABLE c.s.live FOR bo')).toMatchObject({ code: 'PERMISSION_DENIED' });
  const { counts } = weir.service(RewriteCache);
  const before = counts.rewrites;
  const [old = ''] = await list('c/s/live/data/');
  await weir.sql('INSERT INTO c.s.live VALUES (2), (4)');
  expect(await reader.rows('PREPARE TABLE c.s.live')).toMatchObject([
    { version: 2, files: 2, files_rewritten: 2 },
  ]);
  expect([counts.rewrites - before, await outcomeOf(get(old))]).toEqual([1, 'served']);
  await weir.sql('ALTER GROUP few ADD ana');
  expect(await outcomeOf(get(old))).toBe('403 AccessDenied');

  const bo = s3ClientOf(weir, await accessKeyFor(weir, 'bo'));
  const [mapped = ''] = await list('c/s/plain/data/', undefined, bo);
  await get(mapped, {}, bo);
  await weir.sql(`INSERT INTO c.sec.doctors VALUES ('bo', 'CARDIO')`);
  expect(await outcomeOf(get(mapped, {}, bo))).toBe('403 AccessDenied');
});

test('a source that is replaced without a commit ends its name, and a refresh gives a new one', async () => {
  const path = await weir.createTable('c.s.replaced', NUMBERS);
  const [old] = await list('c/s/replaced/data/');
  const bytes = await get(old!);
  for (const name of readdirSync(path)) if (name.endsWith('.parquet')) utimesSync(join(path, name), 1, 1);
  expect(await outcomeOf(get(old!))).toMatch(/^503/);
  expect(await outcomeOf(get(old!))).toBe('403 AccessDenied');
  const [renamed] = await list('c/s/replaced/data/');
  expect(await get(renamed!)).toEqual(bytes);
});

test('a file under a policy that reads the clock holds for one more step', async () => {
  await weir.createTable('c.s.timed', {
    columns: { id: 'integer', at: 'timestamp' },
    rows: [[1, '2020-01-01 00:00:00']],
  });
  await weir.sql('CREATE ROW FILTER f ON c.s.timed AS (at < current_timestamp())');
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() });
  const [file = ''] = await list('c/s/timed/data/');
  vi.setSystemTime(Date.now() + 300_000);
  expect(await outcomeOf(get(file))).toBe('served');
  // Any change makes the gateway forget the files that it has just found.
  await weir.sql('CREATE GROUP later');
  vi.setSystemTime(Date.now() + 300_000);
  expect(await outcomeOf(get(file))).toBe('403 AccessDenied');
});

test("the server's port tells S3's requests from those of the other doors", async () => {
  const kindOf = async (path: string, headers = {}) =>
    (await fetch(weir.url + path, { headers })).headers.has('x-amz-request-id') ? 's3' : 'other';
  const others = [
    '/',
    '/?weir',
    '/weirs',
    '/console/weir',
    '/health/ready',
    '/graphql?X-Amz-Signature=0',
    '/%zz',
  ];
  for (const path of others) expect(await kindOf(path, { authorization: 'Bearer AWS4' }), path).toBe('other');
  for (const path of ['/weir', '/weir?list-type=2', '/weir/', '/?a=b&X-Amz-Signature=0'])
    expect(await kindOf(path), path).toBe('s3');
  expect(await kindOf('/api/sql', { authorization: 'AWS4-HMAC-SHA256 x' })).toBe('s3');
  expect(await (await fetch(`${weir.url}/weir/%zz`)).text()).toContain('<Code>InvalidURI</Code>');
  expect(weir.server.routes.filter((route) => /^\w+ \/(weir\b|[:*])/.test(route))).toEqual([]);
});

test('the governed Unity mode vends a brief key to one table, and reads are audited', async () => {
  const reader = await weir.as('ana');
  const catalog = new WeirClient(`${weir.url}/governed`, reader.token);
  const table = (await (await catalog.fetch(`${UNITY}/tables/c.s.plain`)).json()) as Record<string, string>;
  expect(table['storage_location']).toBe('s3://weir/c/s/plain');
  const vend = (client: WeirClient, operation: string) =>
    client.post(`/governed${UNITY}/temporary-table-credentials`, { table_id: table['table_id'], operation });
  expect((await vend(weir, 'READ_WRITE')).status).toBe(403);
  const { aws_temp_credentials: given } = (await (await vend(reader, 'READ')).json()) as {
    aws_temp_credentials: Record<string, string>;
  };
  const vended = {
    accessKeyId: given['access_key_id']!,
    secretAccessKey: given['secret_access_key']!,
    sessionToken: given['session_token']!,
  };
  const bytes = (await get(HINT, {}, s3ClientOf(weir, vended))).length;
  await expect
    .poll(() => weir.rows('SHOW AUDIT FOR TABLE c.s.plain'), { timeout: 15_000, interval: 500 })
    .toContainEqual(
      expect.objectContaining({
        principal: 'ana',
        door: 'gateway',
        action: 'SELECT',
        outcome: 'ALLOWED',
        bytes,
      }),
    );
  expect(await withKeys(vended, HINT.replace('plain', 'advanced'))).toBe('403 AccessDenied');
  expect(await outcomeOf(list('c/', '/', s3ClientOf(weir, vended)))).toBe('403 AccessDenied');
  expect(
    await withKeys(
      await weir.service(KeySecrets).temporaryKey(await weir.caller('ana'), table['table_id']!, 0),
    ),
  ).toBe('400 ExpiredToken');
  for (const { id } of await weir.rows('SHOW TOKENS FOR ana')) await weir.sql(`DROP TOKEN '${id}'`);
  expect(await withKeys(vended)).toBe('403 InvalidAccessKeyId');
  expect(await (await weir.fetch('/metrics')).text()).toContain('door="gateway"');
});
