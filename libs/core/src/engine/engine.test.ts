import { mkdirSync, readdirSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Types } from '#lib/expr';
import { Lakehouse, readRows } from '../index.js';
import { failureOf, ID, useTables } from '../read/tables.fixture.js';

const { lakehouse, handMade, newPath } = useTables();
const { engine } = lakehouse;
const ENDLESS = 'SELECT max(i * 2) FROM range(1000000000000000) r(i)';

describe('the engine', () => {
  it('is in UTC, loads no extension and cannot be reconfigured', async () => {
    await engine.withSession(undefined, async (session) => {
      const names = [
        'TimeZone',
        'autoinstall_known_extensions',
        'autoload_known_extensions',
        'enable_external_access',
      ];
      const sql = names.map((name) => `SELECT current_setting('${name}')::VARCHAR AS c0`).join(' UNION ALL ');
      expect((await session.allRows(sql, [Types.string])).flat()).toEqual(['UTC', 'false', 'false', 'false']);
      expect(await session.probe("SET memory_limit = '1TB'")).toBeDefined();
    });
  });

  it('fails the work with the reason why it cannot start, and tries again for the next', async () => {
    const refusal = new Error('no start');
    const create = vi.spyOn(DuckDBInstance, 'create').mockRejectedValueOnce(refusal);
    const late = new Lakehouse();
    onTestFinished(() => late.close().finally(() => create.mockRestore()));
    const one = () =>
      late.engine.withSession(undefined, (session) => session.allRows('SELECT 1 AS c0', [Types.long]));
    await expect(one()).rejects.toBe(refusal);
    expect(await one()).toEqual([[1n]]);
  });

  it.each(['cancelled', 'closed'])(
    'runs nothing and keeps nothing if it is %s while it starts',
    async (how) => {
      const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
      const closed = vi.spyOn(instance, 'closeSync');
      let finishStart = (): void => {};
      const slow = new Promise<DuckDBInstance>((resolve) => (finishStart = () => resolve(instance)));
      const create = vi.spyOn(DuckDBInstance, 'create').mockReturnValueOnce(slow);
      onTestFinished(() => create.mockRestore());
      const [cacheDirectory, cancel] = [newPath(), new AbortController()];
      const starting = new Lakehouse({ cacheDirectory });
      const session = await starting.engine.open(cancel.signal);
      const failure = failureOf(session.run(ENDLESS));
      const ending = how === 'closed' ? starting.close() : cancel.abort();
      finishStart();
      expect((await failure).code).toBe('CANCELLED');
      await (ending ?? starting.close());
      expect([closed.mock.calls.length, readdirSync(cacheDirectory)]).toEqual([1, ['files']]);
    },
  );

  it('never quotes a value or a statement in an error', async () => {
    for (const sql of [
      "SELECT 'secret'::INT",
      "SELECT nothing('secret')",
      "SELECT 1 1 'secret'",
      "SELECT error('secret')",
    ]) {
      const error = await failureOf(engine.withSession(undefined, (session) => session.run(sql)));
      expect(inspect(error, { depth: 9 })).not.toContain('secret');
    }
  });

  it('leaves a thread for file access, and cancels both running and waiting statements', async () => {
    const cancel = new AbortController();
    const statements = Array.from({ length: 6 }, () =>
      failureOf(engine.withSession(cancel.signal, (session) => session.run(ENDLESS))),
    );
    await sleep(200);
    expect((await stat('.')).isDirectory()).toBe(true);
    cancel.abort();
    expect((await Promise.all(statements)).map(({ code }) => code)).toEqual(Array(6).fill('CANCELLED'));
  });

  it('ends every write that fails or is cancelled midway', async () => {
    const source = newPath();
    const rows = 'SELECT i, repeat(md5(i::VARCHAR), 2) AS s FROM range(100000) r(i)';
    await engine.withSession(undefined, (session) =>
      session.run(`COPY (${rows}) TO '${source}' (FORMAT parquet, ROW_GROUP_SIZE 4096)`),
    );
    const writeUpTo = (row: number, target: string, signal?: AbortSignal) =>
      failureOf(
        engine.withSession(signal, (session) =>
          session.run(`COPY (SELECT if(i = ${row}, error('bad'), s) FROM read_parquet('${source}'))
            TO '${target}' (FORMAT parquet, ROW_GROUP_SIZE 8192)`),
        ),
      );
    // The deadlock that this guards against needs a write in flight, and so many tries on a busy machine.
    const lanes = Array.from({ length: 3 }, async () => {
      const target = newPath();
      for (let round = 0; round < 60; round++) {
        const signal = round % 4 === 0 ? AbortSignal.timeout(5 + round) : undefined;
        const { code } = await writeUpTo(20_000 + round * 977, target, signal);
        expect(signal ? ['INTERNAL', 'CANCELLED'] : ['INTERNAL']).toContain(code);
      }
    });
    await Promise.all(lanes);
  });

  it('serves others while slow readers do not fetch, and never ends a cancelled stream as if whole', async () => {
    const t = handMade([ID]);
    await t.add('a.parquet', 'FROM range(50000) r(id)');
    const cancel = new AbortController();
    const rows = await t.rows({ signal: cancel.signal });
    const readers = Array.from({ length: 6 }, () => rows.values()[Symbol.asyncIterator]());
    await Promise.all(readers.map((reader) => reader.next()));
    expect(await t.read({ countAs: 'n' })).toEqual([{ n: 50_000 }]);
    cancel.abort();
    for (const reader of readers) expect((await failureOf(reader.next())).code).toBe('CANCELLED');
    expect((await failureOf(rows.writeParquet(newPath()))).code).toBe('CANCELLED');
  });

  it('spills a sort that is larger than its memory, and cleans up after itself and after a crash', async () => {
    const cacheDirectory = newPath();
    mkdirSync(join(cacheDirectory, `weir-work-${process.pid}-crashed`), { recursive: true });
    const small = new Lakehouse({ cacheDirectory, memoryLimitBytes: 100 * 2 ** 20 });
    await small.engine.withSession(undefined, async (session) => {
      const sorted = "SELECT i AS c0, repeat('x', 200) || i AS c1 FROM range(600000) r(i) ORDER BY c0 DESC";
      for await (const [first] of session.rows(sorted, [Types.long, Types.string])) {
        expect(first![0]).toBe(599_999n);
        expect(readdirSync(cacheDirectory, { recursive: true }).join()).toMatch(/spill-.*duckdb_temp/);
        break;
      }
    });
    await small.close();
    expect(readdirSync(cacheDirectory)).toEqual(['files']);
  });

  it('cancels its readers when the lakehouse closes', async () => {
    const t = handMade([ID]);
    await t.add('a.parquet', 'FROM range(5000) r(id)');
    const closing = new Lakehouse();
    const reader = readRows(await closing.table(t.path).snapshot())
      .values()
      [Symbol.asyncIterator]();
    await reader.next();
    await closing.close();
    expect((await failureOf(reader.next())).code).toBe('CANCELLED');
  });
});
