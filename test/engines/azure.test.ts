import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ContainerSASPermissions } from '@azure/storage-blob';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Lakehouse, readRows, toObjects } from '#lib/core';
import { childUrl, collect } from '#lib/storage';
import {
  AzureMock,
  beyondDataRoles,
  type Features,
} from '../../libs/storage/src/azure/azure-mock.fixture.js';
import { conformsAsStore, keepsFiles, storageOf } from '../stores/conformance.fixture.js';
import { everythingWorksOn, optionsSql } from '../stores/everything.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { type Azurite, azuriteStore, hierarchicalStore } from './azure-store.fixture.js';
import { startAzurite } from './tools/azurite-server.js';
import { runPython } from './tools/python.js';

let azurite: Azurite;
const mock = new AzureMock({ hierarchical: true, pageSize: 20 });

beforeAll(async () => {
  [azurite] = await Promise.all([startAzurite(), mock.start()]);
});

afterAll(async () => {
  mock.stop();
  await azurite?.stop();
});

describe('on Azurite', () => {
  conformsAsStore(() => azuriteStore(azurite));
  everythingWorksOn(() => azuriteStore(azurite));

  test('Weir and delta-rs write one table in turn, and each reads it all', async () => {
    const [location, storage] = ['az://lake/both', azurite.environment];
    const rows = [
      { id: 1, part: 'a b' },
      { id: 2, part: 'é/%' },
    ];
    await runPython(join(import.meta.dirname, 'azure_writer.py'), { location, storage, rows });
    for (const [name, value] of Object.entries(storage)) vi.stubEnv(name, value);
    const lakehouse = new Lakehouse();
    onTestFinished(() => lakehouse.close().finally(() => vi.unstubAllEnvs()));
    const read = async (url: string) => toObjects(readRows(await lakehouse.table(url).snapshot()));
    expect((await read(location)).map(({ part }) => part).sort()).toEqual(['a b', 'é/%']);

    const table = lakehouse.table('wasbs://lake@acme.blob.core.windows.net/both');
    await table.append([{ id: 3, part: 'x+y' }]);
    await table.update({ set: { id: 'id + 10' }, where: 'id = 2' });
    await table.checkpoint();
    expect(await runPython(join(import.meta.dirname, 'read_latest.py'), { location, storage })).toEqual([
      { id: 1, part: 'a b' },
      { id: 3, part: 'x+y' },
      { id: 12, part: 'é/%' },
    ]);
  });

  test('signs the listing of a folder whose name needs escaping', async () => {
    const [storage, folder] = [storageOf(azuriteStore(azurite)), childUrl(azurite.url, "a b+c&d='é%")];
    await storage.put(`${folder}/f`, Buffer.from('f'));
    expect(await collect(storage.list(folder))).toMatchObject([{ url: `${folder}/f`, size: 1 }]);
  });

  test('a signed URL reads its blob, and does nothing else', async () => {
    const storage = storageOf(azuriteStore(azurite));
    for (const name of ['a%20b', 'other'])
      await storage.put(`${azurite.url}/signed/${name}`, Buffer.from(name));
    const { url } = (await storage.signedUrl!(`${azurite.url}/signed/a%20b`, 60))!;
    expect(await (await fetch(url)).text()).toBe('a%20b');
    expect((await fetch(url.replace('a%20b', 'other'))).status).toBe(403);
    expect((await fetch(url, { method: 'DELETE' })).status).toBe(403);
  });

  test('a SAS credential does what it allows until it expires', async () => {
    async function withSas(permissions: string, seconds: number) {
      const expiresOn = new Date(Date.now() + seconds * 1000);
      const values = {
        permissions: ContainerSASPermissions.parse(permissions),
        expiresOn,
        version: '2020-12-06',
      };
      const { search } = new URL(await azurite.container.generateSasUrl(values));
      const options = (endpoint: string) => ({ azure_account: 'acme', azure_sas_token: search, endpoint });
      return storageOf({ ...azuriteStore(azurite), options });
    }
    const [url, denied] = [`${azurite.url}/sas/f`, { code: 'STORAGE_DENIED' }];
    expect(await (await withSas('rwl', 60)).putIfAbsent(url, Buffer.from('text'))).toBe(true);
    const reader = await withSas('rl', 60);
    expect(await collect(reader.list(`${azurite.url}/sas`))).toMatchObject([{ url }]);
    await expect(reader.delete([url])).rejects.toMatchObject(denied);
    await expect((await withSas('rl', -60)).read(url)).rejects.toMatchObject(denied);
  });

  test('an upload is unfinished until its blocks are committed', async () => {
    const unfinished = () =>
      storageOf(azuriteStore(azurite)).versions!.unfinishedUploads!(`${azurite.url}/staged`);
    const [blob, id] = [azurite.container.getBlockBlobClient('staged/f.parquet'), btoa('1')];
    await blob.stageBlock(id, 'text', 4);
    expect(await unfinished()).toContain('unfinished upload');
    await blob.commitBlockList([id]);
    expect(await unfinished()).toBeUndefined();
  });

  test('a snapshot is found, read and deleted', async () => {
    const [storage, folder] = [storageOf(azuriteStore(azurite)), `${azurite.url}/snapshot`];
    await storage.put(`${folder}/f`, Buffer.from('old'));
    await azurite.container.getBlobClient('snapshot/f').createSnapshot();
    await storage.put(`${folder}/f`, Buffer.from('new'));
    const versions = storage.versions!;
    const old = (await collect(versions.list(folder))).filter(({ isLatest }) => !isLatest);
    expect(String(await versions.read(old[0]!))).toBe('old');
    await versions.delete(old);
    expect(await versions.isEnabled(folder)).toBe(false);
    expect(String(await storage.read(`${folder}/f`))).toBe('new');
  });
});

describe('on a mock of a hierarchical namespace', () => {
  keepsFiles(() => ({ ...hierarchicalStore(mock), storage: storageOf(hierarchicalStore(mock)) }));
  everythingWorksOn(() => hierarchicalStore(mock));
});

describe('erasure, on a mock of what Azure keeps', () => {
  const VALUE = 'm_subject';
  let weir: TestWeir;
  let tables = 0;

  beforeAll(async () => {
    weir = await startWeir();
    await weir.sql('CREATE CATALOG c; CREATE SCHEMA c.s');
  });
  afterAll(() => weir?.stop());

  async function tableWith(features: Features) {
    const account = await new AzureMock(features).start();
    onTestFinished(() => account.stop());
    const name = `t${tables++}`;
    const [location, options] = [
      `${account.url}/${name}`,
      hierarchicalStore(account).options(account.endpoint),
    ];
    await weir.sql(`
      CREATE STORAGE CREDENTIAL ${name} WITH ${optionsSql(options)};
      CREATE EXTERNAL LOCATION ${name} URL '${location}' WITH (STORAGE CREDENTIAL ${name});
      CREATE TABLE c.s.${name} (id INT, who STRING) LOCATION '${location}/t';
      INSERT INTO c.s.${name} VALUES (1, '${VALUE}'), (2, 'z');
      ALTER TABLE c.s.${name} ALTER COLUMN who SET TAGS ('person' = 'id')`);
    let request: unknown;
    async function erase(value = VALUE) {
      const [row] = await weir.rows(
        request
          ? `RESUME ERASURE '${String(request)}'`
          : `ERASE '${value}' BY TAG person IN TABLE c.s.${name}`,
      );
      request = row!['erasure_id'];
      return row!;
    }
    return {
      account,
      name,
      traces: () => account.blobs.filter(({ bytes }) => bytes.includes(VALUE)),
      expectErased: async () => expect(await erase()).toMatchObject({ outcome: 'ERASED', blocked_by: [] }),
      async expectBlocked(reason: string, value?: string) {
        const { outcome, blocked_by } = await erase(value);
        expect(outcome).toBe('BLOCKED');
        expect(String(blocked_by)).toContain(reason);
      },
    };
  }

  test('versions and snapshots go, once no policy keeps them and the credential can see them', async () => {
    const { account, traces, expectBlocked, expectErased } = await tableWith({ versioning: true });
    for (const { name } of traces()) account.takeSnapshot(name);
    account.features.denies = (_, query) => query.get('include')?.includes('versions') === true;
    await expectBlocked('the storage credential lacks');
    Object.assign(account.features, { denies: beyondDataRoles, immutable: true });
    await expectBlocked('immutability policy');
    expect(traces()).not.toEqual([]);
    account.features.immutable = false;
    await expectErased();
    expect(traces()).toEqual([]);
  });

  test.each([false, true])(
    'soft delete holds the value until its retention ends (hierarchical: %s)',
    async (hierarchical) => {
      const { account, traces, expectBlocked, expectErased } = await tableWith({
        softDelete: true,
        hierarchical,
        denies: beyondDataRoles,
      });
      await expectBlocked('kept by soft delete, until');
      expect(traces().map(({ isDeleted }) => isDeleted)).toEqual([true, true]);
      account.endRetention();
      await expectErased();
      expect(traces()).toEqual([]);
    },
  );

  test('a blob that is undeleted and deleted again between two runs still blocks', async () => {
    const { account, name, traces, expectBlocked, expectErased } = await tableWith({ softDelete: true });
    // Azure's times are whole seconds.
    await sleep(1000);
    await expectBlocked('kept by soft delete');
    const file = traces().find((blob) => blob.name.endsWith('.parquet'))!;
    account.blobs = account.blobs.filter((blob) => !blob.isDeleted || blob === file);
    await sleep(1000);
    Object.assign(file, { isDeleted: false, isCurrent: true });
    await storageOf(hierarchicalStore(account)).delete([`${account.url}/${file.name}`]);
    await expectBlocked('kept by soft delete');

    // The files that the runs have read do not block.
    await weir.sql(`DELETE FROM c.s.${name}; VACUUM c.s.${name} RETAIN 0 HOURS FORCE`);
    account.blobs = account.blobs.filter((blob) => blob !== file);
    expect(account.blobs.some(({ isDeleted }) => isDeleted)).toBe(true);
    await expectErased();
  });

  test.each([false, true])('an upload that was cut short blocks (hierarchical: %s)', async (hierarchical) => {
    const { account, name, expectBlocked, expectErased } = await tableWith({ hierarchical });
    const [storage, empty] = [storageOf(hierarchicalStore(account)), `${account.url}/${name}/t/b.parquet`];
    for (const folder of ['t', 't2'])
      account.staged.set(`${name}/${folder}/a`, new Map([['1', Buffer.from(VALUE)]]));
    await expectBlocked('an unfinished upload has blocks');
    account.staged.delete(`${name}/t/a`);
    await storage.put(empty, new Uint8Array());
    await expectBlocked('may be an unfinished upload');
    await storage.delete([empty]);
    await expectErased();
  });

  test("a file that is listed without its folder's final dot is read, and keeps its other rows", async () => {
    const { account, name, traces, expectErased } = await tableWith({});
    const [storage, table] = [storageOf(hierarchicalStore(account)), `${account.url}/${name}/t`];
    const { bytes } = traces().find((blob) => blob.name.endsWith('.parquet'))!;
    const path = 'firm=Inc./copy.parquet';
    const add = { path, size: bytes.length, partitionValues: {}, modificationTime: 0, dataChange: true };
    const version = account.blobs.filter((blob) => /\d{20}\.json$/.test(blob.name)).length;
    await storage.put(`${table}/${path}`, bytes);
    await storage.put(
      `${table}/_delta_log/${String(version).padStart(20, '0')}.json`,
      Buffer.from(JSON.stringify({ add })),
    );
    await expectErased();
    expect(await weir.rows(`SELECT who FROM c.s.${name}`)).toEqual([{ who: 'z' }, { who: 'z' }]);
    expect(traces()).toEqual([]);
  });

  test('a partition value keeps its final dot and its backslash', async () => {
    const { account, name } = await tableWith({ hierarchical: true });
    await weir.sql(`CREATE TABLE c.s.firms (id INT, firm STRING) PARTITIONED BY (firm) LOCATION '${account.url}/${name}/firms';
      INSERT INTO c.s.firms VALUES (1, 'Inc.'), (2, 'a\\\\b')`);
    expect(await weir.rows('SELECT firm FROM c.s.firms ORDER BY id')).toEqual([
      { firm: 'Inc.' },
      { firm: 'a\\b' },
    ]);
    const folders = account.blobs.flatMap((blob) => /firm=[^/]*$/.exec(blob.name) ?? []);
    expect(folders.sort()).toEqual(['firm=Inc%2E', 'firm=a%5Cb']);
  });

  test('a soft-deleted folder may hold any value', async () => {
    const { account, name, expectBlocked } = await tableWith({ softDelete: true, hierarchical: true });
    await storageOf(hierarchicalStore(account)).put(`${account.url}/${name}/t/old/f`, Buffer.from('someone'));
    account.deleteFolder(`${name}/t/old`);
    await expectBlocked('kept by soft delete', 'someone');
  });
});
