import { afterAll, beforeAll, expect, test } from 'vitest';
import { StatementRunner } from '#lib/statements';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;

beforeAll(async () => {
  weir = await startWeir({ scansPerPrincipal: 1 });
  await weir.createTable('c.s.t', { columns: { id: 'long' }, rows: [[1], [2]] });
  await weir.sql('CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana');
});
afterAll(() => weir?.stop());

async function scan(signal?: AbortSignal) {
  const caller = { ...(await weir.caller('ana')), signal };
  const { rows } = await weir.service(StatementRunner).run(caller, 'SELECT id FROM c.s.t', {});
  return rows.values()[Symbol.asyncIterator]();
}

test('a scan beyond the limit waits, holds up nobody else, and obeys what changed meanwhile', async () => {
  const leaving = new AbortController();
  const [running, abandoned, filtered, revoked] = [
    await scan(),
    await scan(leaving.signal),
    await scan(),
    await scan(),
  ];
  expect((await running.next()).value).toEqual([[1n], [2n]]);
  const [left, second, third] = [abandoned, filtered, revoked].map((rows) =>
    rows.next().catch((error) => error),
  );

  leaving.abort(new Error('left'));
  expect(await left).toMatchObject({ message: 'left' });
  expect(await weir.rows('SELECT count(*) AS n FROM c.s.t')).toEqual([{ n: 2 }]);

  await weir.sql('CREATE ROW FILTER two ON c.s.t AS (id = 2)');
  await running.return?.();
  expect(await second).toMatchObject({ value: [[2n]] });

  await weir.sql('REVOKE SELECT ON CATALOG c FROM ana');
  await filtered.return?.();
  expect(await third).toMatchObject({ code: 'NOT_FOUND' });

  await weir.sql('GRANT SELECT ON CATALOG c TO ana');
  expect(await (await weir.as('ana')).rows('SELECT id FROM c.s.t')).toEqual([{ id: 2 }]);
});
