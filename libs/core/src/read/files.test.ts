import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { Types } from '#lib/expr';
import { inlineVector, storedVectors } from '../deletion-vectors/vectors.fixture.js';
import { Lakehouse, readRows, type Rows, toObjects } from '../index.js';
import { parseFilter } from './parse-filter.js';
import { failureOf, field, ID, textOf, useTables } from './tables.fixture.js';

const { handMade, newPath } = useTables();

const firstBytes = async (rows: Promise<Rows>) => (await rows).encode('csv')[Symbol.asyncIterator]().next();

function overwrite(path: string, at: number, bytes: Buffer) {
  const content = readFileSync(path);
  bytes.copy(content, at);
  writeFileSync(path, content);
}

describe('file names', () => {
  it('are read literally, never as patterns', async () => {
    const t = handMade([ID], {}, join(newPath(), 'table[1]'));
    await t.file('ab.parquet', 'SELECT 99 AS id');
    await t.file('x/y.parquet', 'SELECT 99 AS id');
    const names = [
      'a*.parquet',
      'a?.parquet',
      'a[b].parquet',
      '**/y.parquet',
      'x\\y.parquet',
      "x=A%2FA/it's #1.gz",
    ];
    for (const [index, name] of names.entries()) await t.add(name, `SELECT ${index} AS id`);
    expect(await t.ids()).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it.for(['relative', 'absolute', 'linked file', 'linked folder', 'vector'])(
    'are refused outside the table (%s) unless that folder is allowed',
    async (way) => {
      const parent = newPath();
      const [t, outside] = [handMade([ID], {}, join(parent, 't')), join(parent, 't2')];
      const add = await t.file('../t2/a.parquet', 'FROM range(2) r(id)');
      const [deletionVector] = storedVectors(join(outside, 'v.bin'), [5]);
      symlinkSync(join(outside, 'a.parquet'), join(t.path, 'link.parquet'));
      symlinkSync(outside, join(t.path, 'folder'));
      const changes = {
        absolute: { path: pathToFileURL(join(outside, 'a.parquet')).href },
        'linked file': { path: 'link.parquet' },
        'linked folder': { path: 'folder/a.parquet' },
        vector: await t.file('own.parquet', 'FROM range(2) r(id)', { deletionVector }),
      }[way];
      t.commit({ add: { ...add, ...changes } });
      expect((await failureOf(t.read({ countAs: 'n' }))).code).toBe('FILE_OUTSIDE_TABLE');
      expect(await t.ids({ outsideRoots: [outside] })).toEqual([0, 1]);
    },
  );

  it('may lie in a table that is itself reached through a link', async () => {
    const [t, link] = [handMade([ID]), newPath()];
    await t.add('a.parquet', 'SELECT 1 AS id');
    symlinkSync(t.path, link);
    expect(await toObjects(readRows(await t.table.lakehouse.table(link).snapshot()))).toEqual([{ id: 1 }]);
  });

  it('are confined by the engine too, where directories are given', async () => {
    const allowed = join(newPath(), 'lake[1]');
    mkdirSync(allowed, { recursive: true });
    const [inside, outside] = [handMade([ID], {}, join(allowed, 't')), handMade([ID])];
    for (const t of [inside, outside]) await t.add('a.parquet', 'SELECT 1 AS id');
    const confined = new Lakehouse({
      allowedDirectories: [allowed],
      cacheDirectory: join(newPath(), 'cache[1]'),
    });
    const read = async (path: string) => toObjects(readRows(await confined.table(path).snapshot()));
    expect(await read(inside.path)).toEqual([{ id: 1 }]);
    expect(await confined.table(inside.path).append([{ id: 2 }])).toMatchObject({ rowCount: 1 });
    expect((await failureOf(read(outside.path))).code).toBe('LOCATION_NOT_ALLOWED');
    await confined.close();
  });
});

describe('deletion vectors', () => {
  it('hide rows by their place in their own file, whatever the filter skips', async () => {
    const t = handMade([ID]);
    const many = Array.from({ length: 300_000 }, (_, n) => n).filter((n) => n % 1000 !== 63);
    const [first, second] = storedVectors(join(t.path, 'v.bin'), [0, 2], many);
    await t.add('a.parquet', 'FROM range(-3, 0) r(id)', { deletionVector: first });
    await t.add(
      'b.parquet',
      'FROM range(300000) r(id)',
      { deletionVector: second },
      ', ROW_GROUP_SIZE 20000',
    );
    await t.add('c.parquet', 'SELECT id::INT AS id FROM range(-9, -6) r(id)', {
      deletionVector: inlineVector([1]),
    });
    await t.add('d.parquet', 'SELECT -20::BIGINT AS id');
    expect(await t.read({ countAs: 'n' })).toEqual([{ n: 304 }]);
    const where = parseFilter('id < 0 OR id > 298000', [ID]);
    expect(await t.ids({ where })).toEqual([-20, -9, -7, -2, 298_063, 299_063]);
    expect(await t.ids({ where: parseFilter('id > 299000', [ID]) })).toEqual([299_063]);
  });

  it.for([
    ['checksum does not match', (path: string) => overwrite(path, 30, Buffer.from([0xff]))],
    ['unknown format version 2', (path: string) => overwrite(path, 0, Buffer.from([2]))],
    ['cut short', (path: string) => truncateSync(path, 20)],
    ['missing', (path: string) => rmSync(path)],
  ] as const)('fail before the first row: %s', async ([cause, damage]) => {
    const t = handMade([ID]);
    await t.add('a.parquet', 'FROM range(5000) r(id)');
    await t.add('b.parquet', 'FROM range(5) r(id)', {
      deletionVector: storedVectors(join(t.path, 'v.bin'), [1])[0],
    });
    damage(join(t.path, 'v.bin'));
    const { code, message } = await failureOf(firstBytes(t.rows()));
    expect([code, message.includes('v.bin'), message]).toEqual([
      'TABLE_DAMAGED',
      true,
      expect.stringContaining(cause),
    ]);
  });
});

describe('a damaged data file', () => {
  it.for([
    ['missing', (path: string) => rmSync(path)],
    ['it has 0 bytes', (path: string) => truncateSync(path, 0)],
    ['footer cannot be read', (path: string) => truncateSync(path, 100)],
  ] as const)('is named before the first row, also after a good read: %s', async ([cause, damage]) => {
    const t = handMade([ID]);
    for (const name of 'abcde') await t.add(`${name}.parquet`, 'FROM range(3000) r(id)');
    expect(await t.ids()).toHaveLength(15_000);
    damage(join(t.path, 'd.parquet'));
    const { code, message } = await failureOf(firstBytes(t.rows()));
    expect([code, message.includes('d.parquet'), message]).toEqual([
      'TABLE_DAMAGED',
      true,
      expect.stringContaining(cause),
    ]);
  });

  it('ends a stream that has begun with an error, and leaves no output file', async () => {
    const t = handMade([field('s', Types.string)]);
    const select = "SELECT repeat('x', 100) || i AS s FROM range(300000) r(i)";
    for (const name of 'ab') await t.add(`${name}.parquet`, select, {}, ', ROW_GROUP_SIZE 20000');
    const path = join(t.path, 'b.parquet');
    overwrite(path, statSync(path).size >> 1, Buffer.alloc(200_000, 0xff));
    const rows = await t.rows();
    expect((await failureOf(textOf(rows, 'jsonl'))).message).toMatch(
      /b\.parquet is damaged: some of its pages/,
    );
    expect(rows.rowCount).toBeGreaterThan(0);
    const output = join(t.path, 'out.parquet');
    expect((await failureOf(rows.writeParquet(output))).code).toBe('TABLE_DAMAGED');
    expect(statSync(output, { throwIfNoEntry: false })).toBeUndefined();
  });

  it('is reported without its values', async () => {
    const t = handMade([field('n', Types.byte), field('s', Types.string)]);
    await t.add('a.parquet', "SELECT 98765432 AS n, 'hidden\\xFF'::BLOB AS s");
    for (const where of ['n > 0', "s <> ''"]) {
      const { fields } = await t.table.snapshot();
      const error = await failureOf(t.read({ countAs: 'n', where: parseFilter(where, fields) }));
      expect(error.message).toMatch(/a\.parquet holds a value that does not fit/);
      expect(inspect(error, { depth: 9 })).not.toMatch(/98765432|hidden/);
    }
  });

  it('is blamed on retention in an old version', async () => {
    const t = handMade([ID]);
    const add = await t.add('a.parquet', 'SELECT 1 AS id');
    t.commit(
      { remove: { ...add, deletionTimestamp: 1 } },
      { add: await t.file('b.parquet', 'SELECT 2 AS id') },
    );
    rmSync(join(t.path, 'a.parquet'));
    const error = await failureOf(toObjects(readRows(await t.table.snapshot({ version: 1 }))));
    expect(error.code).toBe('VERSION_UNAVAILABLE');
    expect(error.message).toMatch(/delta\.deletedFileRetentionDuration.*oldest.* 2\b/s);
  });
});
