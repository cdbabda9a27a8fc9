import { readFile, rm, writeFile } from 'node:fs/promises';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { TableRefresh, type LogListener } from '#lib/catalog';
import { Lake, LogFollower } from '#lib/catalog/internal';
import { normalizeLocation } from '#lib/storage';
import { Database } from '#lib/store/internal';
import { appendRows, writeTable } from '../support/tables.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const SPEC = { columns: { id: 'long' }, rows: [[1]] } as const;
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const commitFile = (path: string, version: number) =>
  `${path}/_delta_log/${String(version).padStart(20, '0')}.json`;

let weir: TestWeir;
beforeAll(async () => void (weir = await startWeir({ followSeconds: 1 })));
afterAll(() => weir.stop());

/** What listeners are told of one table, such as "0-1" or "0-0 recreated". */
function listen(name: string, first?: LogListener, server = weir): string[] {
  const told: string[] = [];
  const remove = server.service(LogFollower).listen(async (news) => {
    if (news.table.securable.fullName !== name) return;
    await first?.(news);
    told.push(`${news.from}-${news.snapshot.version}${news.recreated ? ' recreated' : ''}`);
  });
  onTestFinished(() => void remove());
  return told;
}

async function setProperty(path: string, version: number, owner: string): Promise<void> {
  const lines = (await readFile(commitFile(path, 0), 'utf8')).split('\n');
  const { metaData } = JSON.parse(lines.find((line) => line.includes('"metaData"')) ?? '');
  await writeFile(
    commitFile(path, version),
    JSON.stringify({ metaData: { ...metaData, configuration: { owner } } }),
  );
}

async function copiedProperties(name: string): Promise<unknown> {
  const [row] = await weir
    .service(Database)
    .query<{ properties: unknown }>(
      'SELECT properties FROM delta_tables JOIN securables USING (id) WHERE name = $1',
      [name],
    );
  return row?.properties;
}

test('the copy and the listeners follow a log by themselves, beside a broken table and a stuck one', async () => {
  let unstick = (): void => undefined;
  const stuck = new Promise<void>((resolve) => (unstick = resolve));
  onTestFinished(unstick);
  listen('a.s.stuck', () => stuck);
  const told = listen('a.s.followed');
  await weir.createTable('a.s.stuck', SPEC);
  const broken = await weir.createTable('a.s.broken', SPEC);
  await writeFile(commitFile(broken, 2), '{"add": ');
  const path = await weir.createTable('a.s.followed', SPEC);
  await eventually(() => expect(told).toEqual(['0-1']));

  await setProperty(path, 2, 'ana');
  await eventually(() => expect(told).toEqual(['0-1', '2-2']));
  expect(await copiedProperties('followed')).toEqual([['owner', 'ana']]);

  await setProperty(broken, 2, 'mended');
  await eventually(async () => expect(await copiedProperties('broken')).toEqual([['owner', 'mended']]));
});

test('looking at an unchanged table costs one listing and reads no file', async () => {
  const path = await weir.createTable('b.s.idle', SPEC);
  await weir.sql('REFRESH TABLE b.s.idle');
  const storage = await weir.service(Lake).table(normalizeLocation(path)).storage();
  const spies = [vi.spyOn(storage, 'list'), vi.spyOn(storage, 'read'), vi.spyOn(storage, 'head')];
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  const calls = () => spies.map((spy) => spy.mock.calls.filter(([url]) => url.includes('b.s.idle')).length);
  await eventually(() => expect(calls()[0]).toBeGreaterThan(1));
  expect(calls().slice(1)).toEqual([0, 0]);
});

test('REFRESH TABLE runs the listeners, repeats what one of them failed at, and notices a new table', async () => {
  let failing = false;
  const told = listen('c.s.t', async () => {
    if (failing) throw new Error('A listener failed, as this test wants');
  });
  const path = await weir.createTable('c.s.t', SPEC);
  expect(await weir.rows('REFRESH TABLE c.s.t')).toEqual([{ version: 1 }]);
  expect(told).toEqual(['0-1']);

  failing = true;
  await appendRows(path, [[2]]);
  const target = { kind: 'TABLE', name: ['c', 's', 't'] } as const;
  await expect(weir.service(TableRefresh).refresh(await weir.caller(), target)).rejects.toThrow('listener');
  await appendRows(path, [[3]]);
  failing = false;
  await weir.sql('REFRESH TABLE c.s.t; REFRESH TABLE c.s.t');
  expect(told).toEqual(['0-1', '2-3']);

  await rm(path, { recursive: true });
  await writeTable(path, { columns: { name: 'string' } });
  await weir.sql('REFRESH TABLE c.s.t');
  expect(told.at(-1)).toBe('0-0 recreated');
});

test.runIf(process.env['WEIR_TEST_DATABASE_URL'])('two replicas tell of each commit once', async () => {
  const replica = await weir.replica();
  onTestFinished(() => replica.stop());
  const slowly = () => new Promise<void>((resolve) => setTimeout(resolve, 200));
  const told = [listen('d.s.t', slowly), listen('d.s.t', slowly, replica)];
  await weir.createTable('d.s.t', SPEC);
  await Promise.all([weir, replica, weir, replica].map((server) => server.sql('REFRESH TABLE d.s.t')));
  expect(told.flat()).toEqual(['0-1']);
});
