import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { AuditTrail } from '#lib/audit/internal';
import { serializeSchema, Types } from '#lib/core';
import { RewriteCache } from '#lib/governed-read/internal';
import { CountStore } from '../../libs/governed-read/src/files/count-store.js';
import { FileServer } from '../../libs/governed-read/src/files/file-server.js';
import { accessKeyFor } from '../gateway/client.fixture.js';
import { expectedRows, installPolicySet, TABLES } from '../gateway/policy-set.fixture.js';
import { commit } from '../sharing/clinic.fixture.js';
import { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { errorOf, IcebergTable, jsonOf, type Loaded, type Plan, tablePath } from './client.fixture.js';

const NAMESPACES = '/iceberg/v1/c/namespaces';
const MAPPED = `TBLPROPERTIES ('delta.columnMapping.mode' = 'name')`;
const DENIED = { name: 'AccessDenied' };

let weir: TestWeir;
let ana: WeirClient;

beforeAll(async () => {
  weir = await startWeir();
  await installPolicySet(weir);
  ana = await weir.as('ana');
});
afterEach(() => void vi.useRealTimers());
afterAll(() => weir?.stop());

const urlsOf = async (table: IcebergTable): Promise<string[]> =>
  (await table.files()).map((file) => file.file_path);
const is = (type: string, term: unknown, value?: unknown): object => ({ type, term, value });

describe('the catalog', () => {
  test('the configuration names the catalog, which is needed only where there is a choice', async () => {
    const config = await jsonOf<{ endpoints: string[] }>(ana.fetch('/iceberg/v1/config?warehouse=C'));
    expect(config).toMatchObject({ overrides: { prefix: 'c', 'auth.session-timeout-ms': '0' } });
    expect(
      config.endpoints.filter((each) => each.startsWith('POST')).map((each) => each.split('/').at(-1)),
    ).toEqual(['metrics', 'plan', 'tasks']);
    await weir.sql('CREATE CATALOG other');
    expect(await jsonOf(ana.fetch('/iceberg/v1/config'))).toEqual(config);
    expect(await errorOf(weir.fetch('/iceberg/v1/config'))).toMatchObject({ code: 400 });
    expect(await errorOf(ana.fetch('/iceberg/v1/config?warehouse=other'))).toMatchObject({
      code: 404,
      type: 'NoSuchWarehouseException',
    });
    expect(await errorOf(fetch(`${weir.url}/iceberg/v1/config`))).toMatchObject({
      code: 401,
      type: 'NotAuthorizedException',
    });
  });

  test('listings hold what the caller may see, in pages if it asks', async () => {
    expect(await jsonOf(ana.fetch(NAMESPACES))).toEqual({ namespaces: [['s']], 'next-page-token': null });
    expect(await jsonOf(ana.fetch(`${NAMESPACES}?parent=s`))).toMatchObject({ namespaces: [] });
    const page = (token: string) =>
      jsonOf<{ 'next-page-token': string }>(
        ana.fetch(`${NAMESPACES}/s/tables?pageSize=1&pageToken=${token}`),
      );
    const first = await page('');
    expect(first).toMatchObject({ identifiers: [{ namespace: ['s'], name: 'advanced' }] });
    expect(await page(first['next-page-token'])).toEqual({
      identifiers: [{ namespace: ['s'], name: 'plain' }],
      'next-page-token': null,
    });
    const paths = [
      `${NAMESPACES}/s`,
      tablePath('plain'),
      `${NAMESPACES}/sec`,
      `${NAMESPACES}/sec/tables/doctors`,
    ];
    const heads = await Promise.all(paths.map((path) => ana.fetch(path, { method: 'HEAD' })));
    expect(heads.map(({ status }) => status)).toEqual([204, 204, 404, 404]);
    expect((await ana.post(`${tablePath('plain')}/metrics`, { 'report-type': 'scan-report' })).status).toBe(
      204,
    );
  });

  test('what is hidden looks missing, and BROWSE gives no data', async () => {
    const answers = async (schema: string) => {
      const table = `${NAMESPACES}/${schema}/tables/doctors`;
      const requests = [
        `${NAMESPACES}/${schema}`,
        `${NAMESPACES}/${schema}/tables`,
        table,
        `${table}/credentials`,
      ];
      const errors = await Promise.all(
        [...requests.map((path) => ana.fetch(path)), ana.post(`${table}/plan`, {})].map(errorOf),
      );
      return errors.map(({ message, ...error }) => ({
        ...error,
        message: message.replace(`.${schema}`, ''),
      }));
    };
    const hidden = await answers('sec');
    expect(hidden).toEqual(await answers('nil'));
    expect(hidden.map(({ type }) => type.slice(6, -9))).toEqual([
      'Namespace',
      'Namespace',
      'Table',
      'Table',
      'Table',
    ]);
    // So a Java client learns that `snapshots` is a metadata table.
    expect(await errorOf(ana.fetch(`${NAMESPACES}/s%1Fplain/tables/snapshots`))).toMatchObject({
      type: 'NoSuchTableException',
    });

    await weir.sql('CREATE USER cy; GRANT BROWSE ON CATALOG c TO cy');
    const cy = await weir.as('cy');
    const path = tablePath('plain');
    expect((await cy.fetch(path, { method: 'HEAD' })).status).toBe(204);
    for (const request of [cy.fetch(path), cy.fetch(`${path}/credentials`), cy.post(`${path}/plan`, {})])
      expect(await errorOf(request)).toMatchObject({ code: 403, type: 'ForbiddenException' });
  });

  test('a plus sign in a path is a space, unless it is escaped', async () => {
    await weir.sql(
      'CREATE SCHEMA c.`a b`; CREATE TABLE c.`a b`.`c d` (id INT); CREATE TABLE c.`a b`.`c+d` (id INT)',
    );
    const locationOf = async (table: string) =>
      (await jsonOf<Loaded>(weir.fetch(`${NAMESPACES}/a+b/tables/${table}`)))['metadata-location'].split(
        '/_',
      )[0];
    expect(await Promise.all(['c+d', 'c%20d', 'c%2Bd'].map(locationOf))).toEqual(
      ['c d', 'c d', 'c+d'].map((name) => `s3://weir/c/a b/${name}`),
    );
    expect(await jsonOf(weir.fetch(`${NAMESPACES}/a+b`))).toMatchObject({ namespace: ['a b'] });
  });

  test('every write is refused, also to an admin', async () => {
    const posts = ['', '/s/properties', '/s/tables', '/s/register', '/s/tables/plain', '/s/views']
      .map((path) => NAMESPACES + path)
      .concat(['tables/rename', 'transactions/commit'].map((path) => `/iceberg/v1/c/${path}`));
    const drops = [`${NAMESPACES}/s`, tablePath('plain'), tablePath('missing')];
    for (const request of [
      ...posts.map((path) => weir.post(path, {})),
      ...drops.map((path) => weir.fetch(path, { method: 'DELETE' })),
    ])
      expect(await errorOf(request)).toMatchObject({
        code: 403,
        message: expect.stringContaining('read-only'),
      });
  });
});

describe('a table', () => {
  test.each(TABLES)('%s has the governed rows under either planning, and nothing hidden', async (name) => {
    const cache = weir.service(RewriteCache);
    const before = cache.counts.rewrites;
    const table = await IcebergTable.load(ana, name);
    const [files, planned] = [await table.files(), await table.plan()];
    expect(cache.counts.rewrites).toBe(before);
    expect(files.map((file) => file.file_path)).toEqual(planned);
    expect(await table.rows(planned)).toEqual(expectedRows('ana', name));
    expect(await table.footerIds(planned[0]!)).toEqual(table.ids());
    expect(await table.get(planned[0]!)).toHaveLength(files[0]!.file_size_in_bytes);
    const metadata = await table.get(table.loaded['metadata-location']);
    expect(JSON.parse(metadata.toString())).toEqual(table.loaded.metadata);
    const manifests = await Promise.all((await table.manifests()).map((url) => table.get(url)));
    expect(Buffer.concat([metadata, ...manifests]).toString('latin1')).not.toMatch(
      /ssn|ONCO|ONCP|person|nort|sout|weir-lake/,
    );
  });

  test.runIf(process.env['WEIR_TEST_DATABASE_URL'])(
    'another replica gives the same bytes, and goes on with a plan',
    async () => {
      await weir.createTable('c.s.days', {
        columns: { id: 'integer', day: 'integer' },
        partitionBy: ['day'],
        rows: Array.from({ length: 12 }, (_, id) => [id, id]),
      });
      const replica = await weir.replica();
      try {
        const there = new WeirClient(replica.url, ana.token);
        const [one, other] = [await IcebergTable.load(ana, 'plain'), await IcebergTable.load(there, 'plain')];
        expect(other.loaded.metadata).toEqual(one.loaded.metadata);
        for (const url of [
          one.snapshots.at(-1)!['manifest-list'],
          ...(await one.manifests()),
          ...(await one.plan()),
        ])
          expect(await other.get(url)).toEqual(await one.get(url));

        // A large filter makes small pages.
        const filter = {
          type: 'not-in',
          term: 'id',
          values: Array.from({ length: 140_000 }, (_, at) => 100_000 + at),
        };
        const first = await jsonOf<Plan>(ana.post(`${tablePath('days')}/plan`, { filter }));
        await weir.sql('INSERT INTO c.s.days VALUES (12, 12)');
        const rest = await jsonOf<Plan>(
          there.post(`${tablePath('days')}/tasks`, { 'plan-task': first['plan-tasks']![0] }),
        );
        const urls = [first, rest]
          .flatMap((page) => page['file-scan-tasks'])
          .map((task) => task['data-file']['file-path']);
        expect([new Set(urls).size, urls.length, rest['plan-tasks']]).toEqual([12, 12, undefined]);

        // A task is of one reader, one table and one policy.
        const refusalOf = (client: WeirClient, name: string) =>
          errorOf(client.post(`${tablePath(name)}/tasks`, { 'plan-task': first['plan-tasks']![0] }));
        expect(await refusalOf(await weir.as('bo'), 'days')).toMatchObject({ code: 403 });
        expect(await refusalOf(ana, 'plain')).toMatchObject({ code: 403 });
        await weir.sql('CREATE ROW FILTER f ON c.s.days AS (id < 3)');
        expect(await refusalOf(there, 'days')).toMatchObject({ code: 403 });
      } finally {
        await replica.stop();
      }
    },
  );

  test("a change of policy changes every path, and ends the old ones, as another's token and a revocation do", async () => {
    await weir.sql('CREATE TABLE c.s.moving AS SELECT * FROM VALUES (1), (2) AS v(id)');
    const pathsOf = async (table: IcebergTable) => [
      table.loaded['metadata-location'],
      table.snapshots[0]!['manifest-list'],
      ...(await table.manifests()),
      ...(await table.plan()),
    ];
    const before = await IcebergTable.load(ana, 'moving');
    const old = await pathsOf(before);
    const bo = await IcebergTable.load(await weir.as('bo'), 'moving');
    const elsewhere = await IcebergTable.load(ana, 'plain');
    for (const url of old) {
      await expect(bo.get(url)).rejects.toMatchObject(DENIED);
      await expect(elsewhere.get(url)).rejects.toMatchObject(DENIED);
    }
    await weir.sql('CREATE ROW FILTER f ON c.s.moving AS (id = 2)');
    for (const url of old) await expect(before.get(url)).rejects.toMatchObject(DENIED);
    const after = await IcebergTable.load(ana, 'moving');
    const fresh = await pathsOf(after);
    expect(await after.rows(await urlsOf(after))).toEqual([{ id: 2 }]);
    await weir.sql('DENY SELECT ON TABLE c.s.moving TO ana');
    for (const url of fresh) await expect(after.get(url)).rejects.toMatchObject({ name: 'NoSuchKey' });
  });

  test("PREPARE TABLE leaves nothing to count or build, since the files are the gateway's", async () => {
    await weir.createTable('c.s.ahead', {
      columns: { id: 'integer', day: 'integer', note: 'string' },
      partitionBy: ['day'],
      rows: [
        [1, 10, 'a'],
        [2, 10, 'b'],
        [3, null, 'c'],
      ],
    });
    await weir.sql(`
      CREATE ROW FILTER f ON c.s.ahead AS (id <> 2); CREATE COLUMN MASK m ON c.s.ahead COLUMN note AS (upper(note));
      PREPARE TABLE c.s.ahead FOR ana`);
    const { counts } = weir.service(RewriteCache);
    const [before, count] = [counts.rewrites, vi.spyOn(weir.service(CountStore), 'count')];
    const table = await IcebergTable.load(ana, 'ahead');
    const rows = [
      { id: 1, day: 10, note: 'A' },
      { id: 3, day: null, note: 'C' },
    ];
    expect(await table.rows(await urlsOf(table))).toEqual(rows);
    expect(await table.rows(await table.plan())).toEqual(rows);
    // The same built file, without the partition column.
    expect(await table.rows(await table.plan({ select: ['id', 'note'] }))).toEqual(
      rows.map(({ id, note }) => ({ id, note })),
    );
    expect([counts.rewrites - before, count.mock.calls.length]).toEqual([0, 0]);
  });

  test('the latest snapshot has manifests by partition, which tell of no hidden or masked one', async () => {
    await weir.createTable('c.s.many', {
      columns: { id: 'integer', n: 'integer', f: 'double', site: 'string' },
      partitionBy: ['n', 'f', 'site'],
      rows: Array.from({ length: 60 }, (_, id) => [id, id === 0 ? null : id, 1.5, 'north']),
    });
    await weir.sql(`
      ALTER TABLE c.s.many SET TBLPROPERTIES (a = 'b');
      CREATE ROW FILTER f ON c.s.many AS (id < 55); CREATE COLUMN MASK m ON c.s.many COLUMN site USING NULL`);
    const table = await IcebergTable.load(ana, 'many');
    expect(table.loaded.metadata).toMatchObject({
      'default-spec-id': 1,
      'partition-specs': [
        { 'spec-id': 0, fields: [] },
        { 'spec-id': 1, fields: [{ name: 'n', transform: 'identity', 'source-id': table.ids()['n'] }] },
      ],
    });
    const int = (value: number): Buffer => Buffer.from(Int32Array.of(value).buffer);
    const listOf = (at: number) => table.avro(table.snapshots.at(at)!['manifest-list']);
    const range = (lower: number, upper: number) => [{ lower_bound: int(lower), upper_bound: int(upper) }];
    expect(await listOf(-1)).toMatchObject([
      { partition_spec_id: 1, partitions: range(1, 50) },
      { partition_spec_id: 1, partitions: range(51, 54) },
      { partition_spec_id: 0, partitions: [] },
    ]);
    expect((await table.files()).map(({ partition }) => partition['p0'])).toEqual([
      ...Array.from({ length: 54 }, (_, at) => at + 1),
      undefined,
    ]);
    expect(await listOf(-2)).toMatchObject([{ partition_spec_id: 0, added_files_count: 55, partitions: [] }]);
  });

  test('ids outlast renames, new columns and policies, and a name that returns is a new field', async () => {
    await weir.sql(`
      CREATE TABLE c.s.mapped (id INT, a STRING, b STRING) ${MAPPED}; INSERT INTO c.s.mapped VALUES (1, 'A', 'B');
      CREATE TABLE c.s.unmapped (id INT, s STRUCT<x: INT>, l ARRAY<INT>)`);
    const [mapped, unmapped] = [
      await IcebergTable.load(ana, 'mapped'),
      await IcebergTable.load(ana, 'unmapped'),
    ];
    const { id, a, b } = mapped.ids();
    await weir.sql(`
      ALTER TABLE c.s.mapped RENAME COLUMN a TO x; ALTER TABLE c.s.mapped RENAME COLUMN b TO a;
      ALTER TABLE c.s.mapped RENAME COLUMN x TO b; ALTER TABLE c.s.mapped DROP COLUMN id;
      ALTER TABLE c.s.mapped ADD COLUMN id INT;
      ALTER TABLE c.s.unmapped ADD COLUMN s.w INT FIRST; ALTER TABLE c.s.unmapped ADD COLUMN n INT FIRST;
      CREATE COLUMN MASK m ON c.s.unmapped COLUMN id USING HIDE`);
    const swapped = await IcebergTable.load(ana, 'mapped');
    expect(swapped.ids()).toMatchObject({ b: a, a: b });
    expect(new Set([id, ...Object.values(swapped.ids())]).size).toBe(4);
    expect(await swapped.rows(await urlsOf(swapped))).toEqual([{ b: 'A', a: 'B' }]);
    expect(swapped.snapshots.map((each) => each['snapshot-id'])).toEqual([10 ** 15, 1, 2, 3, 4, 5, 6]);
    expect(swapped.snapshots.slice(0, 2)).toEqual(mapped.snapshots);
    const [early] = await swapped.files(swapped.snapshots[1]);
    expect(await swapped.footerIds(early!.file_path)).toEqual({ id, a, b });
    // A client that loaded the table before the swap means the other column.
    const planned = await swapped.plan({ select: ['a'], filter: is('eq', 'a', 'A') });
    expect(await swapped.rows(planned)).toEqual([{ b: 'A', a: 'B' }]);

    const [, struct, list] = unmapped.fields();
    expect((await IcebergTable.load(ana, 'unmapped')).fields().slice(1)).toMatchObject([
      { id: struct!.id, type: { fields: [{ name: 'w' }, ...(struct!.type as { fields: object[] }).fields] } },
      list,
    ]);
    const upgraded = await IcebergTable.load(ana, 'advanced');
    expect(upgraded.ids()['contact']).toBe(upgraded.ids(upgraded.snapshots[0])['email']);
  });

  test("another writer's replacement, which numbers its columns anew, has new fields", async () => {
    const path = await weir.createTable('c.s.replaced', {
      columns: { a: 'integer', b: 'integer' },
      properties: { 'delta.columnMapping.mode': 'name' },
    });
    const before = await IcebergTable.load(ana, 'replaced');
    await commit(path, ({ metadata }) => [
      { metaData: { ...metadata, schemaString: metadata.schemaString.replaceAll('"col-', '"col-0') } },
    ]);
    const after = await IcebergTable.load(ana, 'replaced');
    expect(new Set([before, after].flatMap((table) => Object.values(table.ids()))).size).toBe(4);
  });

  test('a repeated load keeps its decision only until a commit or a change of policy', async () => {
    const path = await weir.createTable('c.s.kept', { columns: { id: 'integer' }, rows: [[1], [2]] });
    const load = () => IcebergTable.load(ana, 'kept');
    const first = await load();
    const opening = vi.spyOn(weir.service(FileServer), 'open');
    expect((await load()).loaded).toEqual(first.loaded);
    const old = await first.plan();
    expect(opening).not.toHaveBeenCalled();
    opening.mockRestore();

    await commit(path, ({ metadata }) => [{ metaData: metadata }]);
    expect((await load()).snapshots).toHaveLength(first.snapshots.length + 1);
    await weir.sql('CREATE ROW FILTER f ON c.s.kept AS (id = 2)');
    const filtered = await load();
    expect(await filtered.rows(await filtered.plan())).toEqual([{ id: 2 }]);
    await expect(filtered.get(old[0]!)).rejects.toMatchObject(DENIED);
  });

  test('loads share recorded keys only for one token and table, and a plan is audited as its own', async () => {
    await weir.sql('CREATE TABLE c.s.keyed AS SELECT 1 AS id');
    const [created] = await weir.rows('CREATE TOKEN FOR ana');
    const other = new WeirClient(weir.url, String(created!['token']));
    const keyOf = async (client: WeirClient, name = 'keyed') =>
      (await IcebergTable.load(client, name)).loaded.config['s3.access-key-id']!;
    const keys = [await keyOf(ana), await keyOf(ana), await keyOf(other), await keyOf(ana, 'plain')];
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 3]);
    const starting = vi.spyOn(weir.service(AuditTrail), 'startRead');
    const planners = [other, ana];
    for (const [id, client] of planners.entries())
      await jsonOf(client.post(`${tablePath('keyed')}/plan`, { filter: is('gt-eq', 'id', id) }));
    expect(new Set(starting.mock.calls.map(([{ tokenId }]) => tokenId)).size).toBe(2);
    starting.mockRestore();
    const vended = (await weir.rows('SHOW AUDIT FOR TABLE c.s.keyed')).filter(
      ({ action }) => action === 'VEND ACCESS KEY',
    );
    expect(vended.map(({ reason }) => /WEIR\w+/.exec(String(reason))?.[0])).toEqual([keys[2], keys[0]]);
  });

  test('history ends at a version that cannot be served, and no snapshot claims to follow another', async () => {
    await weir.sql(`
      CREATE TABLE c.s.late (id INT); INSERT INTO c.s.late VALUES (1); ALTER TABLE c.s.late ADD COLUMN ok BOOLEAN;
      INSERT INTO c.s.late VALUES (2, true); CREATE ROW FILTER f ON c.s.late AS (ok)`);
    const table = await IcebergTable.load(ana, 'late');
    expect(table.snapshots.map((each) => each['snapshot-id'])).toEqual([2, 3]);
    expect(JSON.stringify(table.snapshots)).not.toMatch(/parent|total|added|append/);
    expect(await table.files(table.snapshots[0])).toEqual([]);
    await expect(table.plan({ 'snapshot-id': 1 })).rejects.toThrow(/^403/);
    await expect(table.plan({ 'snapshot-id': 9 })).rejects.toThrow('no snapshot 9');
    await expect(table.plan({ 'start-snapshot-id': 2, 'end-snapshot-id': 3 })).rejects.toThrow('incremental');
  });

  test('bounds cover what writers cut off, and NaN spoils none', async () => {
    const path = await weir.createTable('c.s.cut', {
      columns: {
        s: 'string',
        at: 'timestamp',
        f: 'double',
        n: 'long',
        d: { kind: 'decimal', precision: 9, scale: 2 },
      },
      rows: [['abcz', '2024-01-01 00:00:00.000500', NaN, 2n ** 60n + 1n, '-1.29']],
    });
    const values = `{"s":"ab\uFFFD","at":"2024-01-01T00:00:00.000Z","f":1,"n":1152921504606846976,"d":-1.29}`;
    const stats = `{"numRecords":1,"minValues":${values},"maxValues":${values}}`;
    await commit(path, (snapshot) =>
      [...snapshot.files()].map(({ path: name, size }) => ({
        add: { path: name, size, stats, partitionValues: {}, modificationTime: 0, dataChange: false },
      })),
    );
    const table = await IcebergTable.load(ana, 'cut');
    const [file] = await table.files();
    const { s, at, d } = table.ids();
    const micros = (more: number): Buffer =>
      Buffer.from(BigInt64Array.of(BigInt(Date.UTC(2024, 0) * 1000 + more)).buffer);
    const expected = (text: string, more: number) => [
      { key: s, value: Buffer.from(text) },
      { key: at, value: micros(more) },
      { key: d, value: Buffer.of(0xff, 0x7f) },
    ];
    expect(file!.lower_bounds.map((each) => ({ ...each }))).toEqual(expected('ab', 0));
    expect(file!.upper_bounds.map((each) => ({ ...each }))).toEqual(expected('ac', 999));
  });

  test('a type that Iceberg lacks is refused by its column, unless that is hidden or VOID', async () => {
    const path = await weir.createTable('c.s.loose', { columns: { id: 'integer' } });
    const features = ['variantType'];
    const type = { kind: 'struct', fields: [{ name: 'v', type: Types.variant, nullable: true }] } as const;
    await commit(path, ({ metadata, fields }) => [
      {
        protocol: {
          minReaderVersion: 3,
          minWriterVersion: 7,
          readerFeatures: features,
          writerFeatures: features,
        },
      },
      {
        metaData: {
          ...metadata,
          schemaString: serializeSchema([
            ...fields,
            { name: 's', type, nullable: true },
            { name: 'none', type: Types.void, nullable: true },
          ]),
        },
      },
    ]);
    expect(await errorOf(ana.fetch(tablePath('loose')))).toMatchObject({
      code: 400,
      message: expect.stringContaining('The column s.v has the type VARIANT'),
    });
    await weir.sql('CREATE COLUMN MASK m ON c.s.loose COLUMN s USING HIDE');
    expect(Object.keys((await IcebergTable.load(ana, 'loose')).ids())).toEqual(['id']);
  });
});

describe('a plan', () => {
  let table: IcebergTable;
  const idsFor = async (filter: unknown) =>
    (await table.rows(await table.plan({ filter }))).map(({ id }) => id);

  beforeAll(async () => {
    await weir.createTable('c.s.parts', {
      columns: { id: 'integer', day: 'date', note: 'string', big: 'long' },
      partitionBy: ['day'],
      rows: [
        [1, '2024-01-01', 'apple', 2n ** 60n + 1n],
        [2, '2024-01-02', 'pear', 2n],
        [3, null, null, 3n],
      ],
    });
    table = await IcebergTable.load(ana, 'parts');
  });

  test.for<[unknown, number[]]>([
    [is('eq', 'day', '2024-01-02'), [2]],
    [is('lt', 'day', 19_724), [1]],
    [is('is-null', 'day'), [3]],
    [is('not-eq', 'day', '2024-01-02'), [1, 3]],
    [{ type: 'not', child: is('lt-eq', 'day', '2024-01-01') }, [2, 3]],
    [{ type: 'in', term: 'id', values: [1, 3] }, [1, 3]],
    [is('starts-with', 'note', 'pe'), [2]],
    [{ type: 'and', left: is('gt', 'id', 1), right: { type: 'novel' } }, [2, 3]],
    [{ type: 'not', child: { type: 'and', left: is('gt', 'id', 0), right: { type: 'novel' } } }, [1, 2, 3]],
    [is('eq', { type: 'transform', transform: 'bucket[2]', term: 'id' }, 0), [1, 2, 3]],
    [is('lt', 'id', 1.5), [1, 2, 3]],
    [false, []],
  ])('%j leaves the files of %j', async ([filter, ids]) => {
    expect(await idsFor(filter)).toEqual(ids);
  });

  test('its files hold the selected columns and those of the filter, which alone are audited', async () => {
    await weir.sql('CREATE USER di; ALTER GROUP doctors ADD di');
    const own = await IcebergTable.load(await weir.as('di'), 'parts');
    const urls = await own.plan({
      select: ['NOTE', '_file'],
      filter: is('eq', 'ID', 2),
      'case-sensitive': false,
    });
    expect(await own.rows(urls)).toEqual([{ id: 2, note: 'pear' }]);
    const reads = async () =>
      (await weir.rows('SHOW AUDIT FOR TABLE c.s.parts'))
        .filter(({ principal, action }) => principal === 'di' && action === 'SELECT')
        .map(
          ({ door, columns }) => `${String(door)} ${JSON.stringify(columns).match(/\b(id|day|note|big)\b/g)}`,
        );
    await expect.poll(async () => (await reads()).sort()).toEqual(['gateway id,note', 'iceberg id,note']);
    expect(Object.keys(await own.footerIds((await own.plan({ select: [] }))[0]!))).toEqual(['day']);
  });

  test("one of an earlier snapshot is audited as its own, after the gateway's read of that version", async () => {
    await weir.sql(
      'CREATE TABLE c.s.earlier (id INT); INSERT INTO c.s.earlier VALUES (1); INSERT INTO c.s.earlier VALUES (2)',
    );
    const earlier = await IcebergTable.load(ana, 'earlier');
    await earlier.files(earlier.snapshots[1]);
    expect(await earlier.plan({ 'snapshot-id': 1 })).toHaveLength(1);
    const doors = async () =>
      (await weir.rows('SHOW AUDIT FOR TABLE c.s.earlier'))
        .filter(({ action }) => action === 'SELECT')
        .map(({ door }) => String(door));
    await expect.poll(async () => (await doors()).sort()).toEqual(['gateway', 'iceberg']);
  });

  test('a repeated one is audited, and follows a commit, a mapping table and an erasure', async () => {
    await weir.sql(`
      CREATE TABLE c.s.again AS SELECT 1 AS id; CREATE TABLE c.sec.allowed AS SELECT * FROM VALUES (1), (2) AS v(id);
      CREATE ROW FILTER f ON c.s.again AS (id IN (SELECT id FROM c.sec.allowed))`);
    const again = await IcebergTable.load(ana, 'again');
    const ids = async () => (await again.rows(await again.plan())).map(({ id }) => id);
    expect([await ids(), await ids()]).toEqual([[1], [1]]);
    const records = (await weir.rows('SHOW AUDIT FOR TABLE c.s.again')).filter(
      ({ door, action }) => door === 'iceberg' && action === 'SELECT',
    );
    expect(records).toMatchObject([{ rows: 1 }, { rows: 1 }]);
    await weir.sql('INSERT INTO c.s.again VALUES (2), (3)');
    expect(await ids()).toEqual([1, 2]);
    await weir.sql('INSERT INTO c.sec.allowed VALUES (3)');
    expect(await ids()).toEqual([1, 2, 3]);
    const old = await again.plan();
    await weir.sql(`DROP ROW FILTER f ON c.s.again; ALTER TABLE c.s.again ALTER COLUMN id SET TAGS ('person');
      ERASE '2' BY TAG person IN TABLE c.s.again`);
    await weir.sql('CREATE ROW FILTER f ON c.s.again AS (id IN (SELECT id FROM c.sec.allowed))');
    for (const url of old) await expect(again.get(url)).rejects.toMatchObject({ $fault: 'client' });
    expect(await ids()).toEqual([1, 3]);
  });

  test('a file that was replaced without a commit is planned anew once it has been refused', async () => {
    const path = await weir.createTable('c.s.touched', { columns: { id: 'integer' }, rows: [[1]] });
    const touched = await IcebergTable.load(ana, 'touched');
    const [old] = await touched.plan();
    utimesSync(
      join(
        path,
        readdirSync(path).find((name) => name.endsWith('.parquet'))!,
      ),
      1000,
      1000,
    );
    await expect(touched.get(old!)).rejects.toMatchObject(DENIED);
    expect(await touched.rows(await touched.plan())).toEqual([{ id: 1 }]);
  });

  test('it tells nothing of hidden rows, masked values or hidden columns', async () => {
    const plain = await IcebergTable.load(ana, 'plain');
    for (const term of ['email', 'site']) {
      const hit = await plain.plan({
        filter: is('eq', term, term === 'site' ? 'north' : 'person1@example.org'),
      });
      expect(hit).toEqual(await plain.plan({ filter: is('eq', term, 'zzz') }));
    }
    expect(await plain.plan({ filter: is('eq', 'dept', 'ONCO') })).toEqual(
      await plain.plan({ filter: is('eq', 'dept', 'ZZZ') }),
    );
    await expect(plain.plan({ select: ['ssn'] })).rejects.toThrow('has no column ssn');
    await expect(plain.plan({ filter: is('not-null', 'ssn') })).rejects.toThrow('has no column ssn');
  });

  test('the residual keeps every digit, and a cancelled plan is unknown', async () => {
    const path = `${tablePath('parts')}/plan`;
    const filter = '{"type":"eq","term":"big","value":1152921504606846977}';
    const post = (body: string) =>
      ana.fetch(path, { method: 'POST', body, headers: { 'content-type': 'application/json' } });
    const text = await (await post(`{"filter":${filter}}`)).text();
    expect(text).toContain(`"residual-filter":${filter}`);
    const { 'plan-id': id } = JSON.parse(text) as Plan;
    // It goes into URLs, and so into logs, so it holds nothing of the filter.
    expect(id).toMatch(/^[\da-f-]{36}$/);
    expect((await ana.fetch(`${path}/${id}`, { method: 'DELETE' })).status).toBe(204);
    expect(await errorOf(ana.fetch(`${path}/${id}`))).toMatchObject({
      code: 404,
      type: 'NoSuchPlanIdException',
    });
    expect(await errorOf(ana.post(`${tablePath('parts')}/tasks`, { 'plan-task': 'x' }))).toMatchObject({
      type: 'NoSuchPlanTaskException',
    });
    const deep = `{"filter":${'{"type":"not","child":'.repeat(20_000)}true${'}'.repeat(20_000)}}`;
    for (const body of [
      '{',
      '[]',
      '{"snapshot-id":"1"}',
      '{"snapshot-id":1e30}',
      deep,
      ' '.repeat(2 ** 20) + '{}',
    ])
      expect(await errorOf(post(body))).toMatchObject({ code: 400, type: 'BadRequestException' });
  });
});

describe('OAuth', () => {
  const EXCHANGE = { grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange' };
  const ask = (form: Record<string, string>, headers = {}) =>
    fetch(`${weir.url}/iceberg/v1/oauth/tokens`, {
      method: 'POST',
      headers,
      body: new URLSearchParams({ grant_type: 'client_credentials', ...form }),
    });
  const session = async (form: Record<string, string>, headers = {}) => {
    const reply = await jsonOf<{ access_token: string; expires_in: number }>(ask(form, headers));
    return Object.assign(new WeirClient(weir.url, reply.access_token), { seconds: reply.expires_in });
  };
  const basic = (secret: string) => ({ authorization: `Basic ${btoa(`any:${secret}`)}` });

  test('an access key begins a session for this door alone, which ends with the key', async () => {
    const { accessKeyId, secretAccessKey } = await accessKeyFor(weir, 'ana', 'EXPIRES IN 10 MINUTES');
    const first = await session({ client_id: accessKeyId, client_secret: secretAccessKey });
    const renewed = await session({ ...EXCHANGE, subject_token: first.token });
    expect(Math.max(first.seconds, renewed.seconds)).toBeLessThanOrEqual(600);
    const table = await IcebergTable.load(renewed, 'plain');
    const urls = await table.plan();
    expect(await table.rows(urls)).toEqual(expectedRows('ana', 'plain'));
    expect(await renewed.refusal('SELECT 1')).toMatchObject({ status: 401 });
    const wrong = await ask({ client_id: accessKeyId, client_secret: ana.token });
    expect([wrong.status, await wrong.json()]).toMatchObject([401, { error: 'invalid_client' }]);

    await weir.sql(`DROP ACCESS KEY '${accessKeyId}'`);
    expect((await renewed.fetch(NAMESPACES)).status).toBe(401);
    expect((await ask({ ...EXCHANGE, subject_token: renewed.token })).status).toBe(401);
    await expect(table.get(urls[0]!)).rejects.toMatchObject({ name: 'InvalidAccessKeyId' });
    const outcomes = async () =>
      (await weir.rows('SHOW AUDIT'))
        .filter(({ door, action }) => door === 'iceberg' && action === 'AUTHENTICATE')
        .map(({ outcome }) => outcome);
    await expect.poll(outcomes).toEqual(expect.arrayContaining(['ALLOWED', 'DENIED']));
  });

  test('a session lasts an hour, and only its own secret renews it after that', async () => {
    const { token, seconds } = await session({ client_id: 'None', client_secret: ana.token });
    expect(seconds).toBeGreaterThan(3500);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_601_000 });
    const renewal = { ...EXCHANGE, subject_token: token };
    expect((await new WeirClient(weir.url, token).fetch(NAMESPACES)).status).toBe(401);
    expect((await ask(renewal)).status).toBe(401);
    expect((await ask(renewal, basic(weir.token))).status).toBe(401);
    expect((await (await session(renewal, basic(ana.token))).fetch(NAMESPACES)).status).toBe(200);
  });

  test("an exchange is the subject's own, and an unsigned name counts for nothing", async () => {
    const actor = { ...EXCHANGE, actor_token: weir.token };
    const own = await session({ ...actor, subject_token: ana.token }, basic(weir.token));
    expect(await jsonOf(own.fetch(NAMESPACES))).toMatchObject({ namespaces: [['s']] });
    const parts = [{ alg: 'none' }, { sub: 'admin' }].map((part) =>
      Buffer.from(JSON.stringify(part)).toString('base64url'),
    );
    const refused = await ask({ ...actor, subject_token: `${parts.join('.')}.` }, basic(weir.token));
    expect([refused.status, await refused.text()]).toEqual([401, expect.stringContaining('not signed')]);
    expect(await (await ask({ grant_type: 'password' })).json()).toMatchObject({
      error: 'unsupported_grant_type',
    });
    expect(await (await ask({})).json()).toMatchObject({ error: 'invalid_request' });
  });

  test('behind a proxy the public URL is vended, and guesses at a secret are limited', async () => {
    const proxied = await startWeir({ publicUrl: 'https://weir.invalid/', requestsPerMinute: 20 });
    try {
      await proxied.createTable('c.s.t', { columns: { id: 'integer' } });
      expect(await jsonOf(proxied.fetch(`${tablePath('t')}/credentials`))).toMatchObject({
        'storage-credentials': [
          { prefix: 's3://weir/c/s/t', config: { 's3.endpoint': 'https://weir.invalid' } },
        ],
      });
      const body = new URLSearchParams({ grant_type: 'client_credentials', client_secret: 'guess' });
      const guess = async () =>
        (await fetch(`${proxied.url}/iceberg/v1/oauth/tokens`, { method: 'POST', body })).status;
      expect(new Set(await Promise.all(Array.from({ length: 25 }, guess)))).toEqual(new Set([401, 429]));
    } finally {
      await proxied.stop();
    }
  });
});
