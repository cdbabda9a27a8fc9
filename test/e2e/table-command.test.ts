import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runWeir } from '../support/command.js';
import { appendRows, writeTable } from '../support/tables.js';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'weir-table-')));
const [sound, damaged] = [join(root, 'sound'), join(root, 'damaged')];
const table = (...args: string[]) => runWeir(['table', ...args]);
const commitOf = (path: string, version: number) =>
  join(path, '_delta_log', `${String(version).padStart(20, '0')}.json`);
let cutFile: string;

beforeAll(async () => {
  for (const path of [sound, damaged]) {
    await writeTable(path, {
      columns: { id: 'long', dept: 'string' },
      partitionBy: ['dept'],
      rows: [[1, 'A']],
    });
    await appendRows(path, [[2, 'B']]);
  }
  for (const version of [0, 1, 2]) {
    const time = new Date(Date.UTC(2024, 0, 1 + version));
    utimesSync(commitOf(sound, version), time, time);
  }
  cutFile = join(damaged, 'dept=B', readdirSync(join(damaged, 'dept=B'))[0]!);
  truncateSync(cutFile, 20);
});
afterAll(() => rmSync(root, { recursive: true }));

test('inspect describes the latest version, or the one at a time', async () => {
  expect((await table('inspect', sound)).stdout).toMatch(
    /Version +2, of 2024-01-03.*Files +2,.*id BIGINT.*Partitioned by +dept/s,
  );
  const { stdout } = await table('inspect', sound, '--json', '--timestamp', '2024-01-02 12:00:00');
  expect(JSON.parse(stdout)).toMatchObject({ version: 1, numFiles: 1, columns: ['id', 'dept'] });
});

test('read filters, travels in time and writes files', async () => {
  expect(await table('read', sound, '--where', 'id > 1')).toEqual({
    status: 0,
    stdout: '{"id":2,"dept":"B"}\n',
    stderr: '',
  });
  const output = join(root, 'first.parquet');
  expect((await table('read', sound, '--version', '1', '--output', output)).stderr).toContain('Wrote 1 row');
  const file = Uint8Array.from(readFileSync(output)).buffer;
  expect(await parquetReadObjects({ file, compressors })).toEqual([{ id: 1n, dept: 'A' }]);
});

test('a read that meets a damaged file names it, fails and leaves the output as it was', async () => {
  const folder = mkdtempSync(join(root, 'output-'));
  writeFileSync(join(folder, 'rows.csv'), 'earlier');
  const { status, stderr } = await table('read', damaged, '--output', join(folder, 'rows.csv'));
  expect([status, stderr]).toEqual([1, expect.stringContaining(cutFile)]);
  expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual(['earlier']);
});

test('check exits with 1 on damage, and says what to do', async () => {
  expect(await table('check', sound)).toMatchObject({
    status: 0,
    stdout: `${sound} at version 2 is healthy.\n`,
  });
  const { status, stdout } = await table('check', damaged, '--json');
  expect(status).toBe(1);
  expect(JSON.parse(stdout).findings).toMatchObject([
    {
      kind: 'wrong-size',
      message: expect.stringContaining(cutFile),
      remedy: expect.stringContaining('backup'),
    },
  ]);
});

test.each([
  [['inspect', root], 'is not a Delta table'],
  [['read', sound, '--version', '9'], 'the latest version is 2'],
  [['read', sound, '--where', 'dpet IS NULL'], 'dept'],
])('refuses bad input without a stack trace (%#)', async (args, cause) => {
  const { status, stdout, stderr } = await table(...args);
  expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining(cause)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});
