import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WeirError } from '#lib/errors';
import { mockS3 } from '../../../storage/src/s3/s3-mock.fixture.js';
import { Lakehouse, type LakehouseOptions, readRows } from '../index.js';
import { limitedRows } from '../read/limited-rows.js';
import { failureOf, ID, useTables } from '../read/tables.fixture.js';
import { EngineRows } from '../rows/engine-rows.js';
import type { QueryRequest } from './query-engines.js';
import type { Session } from './session.js';

const { handMade, newPath } = useTables();
const MB = 2 ** 20;
const WIDE_SORT = "SELECT i AS c0 FROM range(1500000) r(i) ORDER BY md5(i::VARCHAR) || repeat('x', 100)";

function houseWith(options: LakehouseOptions): Lakehouse {
  const house = new Lakehouse(options);
  onTestFinished(() => house.close());
  return house;
}

const request = (owner: string, ...folders: string[]): QueryRequest => ({
  owner,
  locations: folders.map((folder) => pathToFileURL(folder).href),
  ordersJoins: false,
  refusal: (limit) => new WeirError('LIMIT_EXCEEDED', limit),
  watch: () => async () => undefined,
});

function batchesOf(house: Lakehouse, sql: string, owner = 'ana') {
  const rows = new EngineRows(house.engine, [ID], async function* () {
    yield { sql, isLast: true };
  });
  return limitedRows(house, rows, request(owner)).values()[Symbol.asyncIterator]();
}

function folderWithFile(): string {
  const folder = newPath();
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'file'), 'text');
  return folder;
}

const opens = async (session: Session, file: string): Promise<string> =>
  (await session.probe(`SELECT content FROM read_text('${file}')`))?.kind ?? 'opened';

describe("a query's engine", () => {
  it("opens its tables' files and its own, and no other table's, download or query's", async () => {
    const [own, other, cacheDirectory] = [folderWithFile(), folderWithFile(), newPath()];
    symlinkSync(join(other, 'file'), join(own, 'link'));
    const house = houseWith({ cacheDirectory });
    await house.fileCache.open();
    const download = join(cacheDirectory, 'files/download');
    writeFileSync(download, 'text');
    // Two have the same tables, and the other's engine is free to be used again.
    await (await house.queryEngines.open(request('bo', other), undefined)).close();
    const neighbour = await house.queryEngines.open(request('bo', own), undefined);
    const neighbours = await neighbour.newFilePath();
    writeFileSync(neighbours, 'text');

    const session = await house.queryEngines.open(request('ana', own), undefined);
    const [scratch, linked] = [await session.newFilePath(), await session.downloadLinks.pathOf(download)];
    writeFileSync(scratch, 'text');
    for (const file of [join(own, 'file'), scratch, linked])
      expect(await opens(session, file)).toBe('opened');
    for (const file of [join(other, 'file'), join(own, 'link'), download, neighbours])
      expect(await opens(session, file)).toBe('Permission');
    expect(await session.probe('SET enable_external_access = true')).toBeDefined();

    await session.close();
    expect(readdirSync(join(scratch, '..'))).toEqual([]);
  });

  it('reads a remote table that is larger than the cache, and keeps no download that it has read', async () => {
    const [table, s3, cacheDirectory] = [handMade([ID]), await mockS3(), newPath()];
    for (let at = 0; at < 4; at++) await table.add(`${at}.parquet`, 'FROM range(10) r(id)');
    for (const name of readdirSync(table.path, { recursive: true, encoding: 'utf8' })) {
      if (name.includes('.')) s3.objects.set(`t/${name}`, readFileSync(join(table.path, name)));
    }
    const house = houseWith({ cacheDirectory, fileCacheBytes: 100, storageFor: () => s3.storage });
    const rows = readRows(await house.table('s3://lake/t').snapshot());
    const links = (): number =>
      readdirSync(cacheDirectory, { recursive: true, encoding: 'utf8' }).filter((name) =>
        /engine-.*\//.test(name),
      ).length;
    const seen = [];
    for await (const batch of limitedRows(house, rows, request('ana')).values())
      seen.push([batch.length, links()]);
    expect(seen).toEqual(Array.from({ length: 4 }, () => [10, 1]));
    expect(links()).toBe(0);
  });

  it('opens no table outside the allowed directories', async () => {
    const [allowed, outside] = [folderWithFile(), folderWithFile()];
    symlinkSync(outside, join(allowed, 'table'));
    const { queryEngines } = houseWith({ allowedDirectories: [allowed] });
    const session = await queryEngines.open(request('ana', join(allowed, 'table')), undefined);
    expect(await opens(session, join(outside, 'file'))).toBe('Permission');
  });

  it('is used again by the next query on the same tables, without the tables of the last', async () => {
    const { queryEngines } = houseWith({});
    const folders = [];
    for (let round = 0; round < 2; round++) {
      const session = await queryEngines.open(request('ana'), undefined);
      await session.run('CREATE TEMP TABLE mine AS SELECT 1');
      folders.push(join(await session.newFilePath(), '..'));
      await session.close();
    }
    expect(folders[1]).toBe(folders[0]);
  });
});

describe('the limits', () => {
  it('let a sort spill, and tell too much memory from too much spilling', async () => {
    const memoryBytes = 100 * MB;
    const roomy = houseWith({ queryLimits: { memoryBytes } });
    expect((await batchesOf(roomy, WIDE_SORT).next()).done).toBe(false);
    const cramped = houseWith({ queryLimits: { memoryBytes, spillBytes: MB } });
    expect((await failureOf(batchesOf(cramped, WIDE_SORT).next())).problem).toBe('spill');
    const list = 'SELECT len(list(i)) AS c0 FROM range(100000000) r(i)';
    expect((await failureOf(batchesOf(cramped, list).next())).problem).toBe('memory');
  });

  it('end a query at its deadline, which does not count the waits for its consumer', async () => {
    const house = houseWith({ queryLimits: { seconds: 1.5 } });
    const slow = batchesOf(house, 'FROM range(5000) r(c0)');
    await slow.next();
    const endless = batchesOf(house, 'SELECT max(i * 2) AS c0 FROM range(1000000000000000) r(i)');
    expect((await failureOf(endless.next())).problem).toBe('time');
    while (!(await slow.next()).done);
  });

  it('start a query only when its memory is free, and keep the last share for those who have none', async () => {
    const { queryEngines } = houseWith({
      memoryLimitBytes: 300 * MB,
      queryLimits: { memoryBytes: 100 * MB },
    });
    const started: string[] = [];
    const open = (owner: string, signal?: AbortSignal) =>
      queryEngines.open(request(owner), signal).finally(() => started.push(owner));
    const anas = [await open('ana'), await open('ana')];
    const leaving = new AbortController();
    const third = open('ana', leaving.signal);
    await open('bo');
    const waiting = open('cy');
    await sleep(300);
    expect(started).toEqual(['ana', 'ana', 'bo']);
    await anas[0]!.close();
    await waiting;
    leaving.abort();
    expect((await failureOf(third)).code).toBe('CANCELLED');
  });

  it('serve others while slow consumers do not fetch', async () => {
    const house = houseWith({ memoryLimitBytes: 400 * MB });
    const slow = Array.from({ length: 6 }, () => batchesOf(house, 'FROM range(50000) r(c0)'));
    for (const reader of slow) expect((await reader.next()).done).toBe(false);
  });
});
