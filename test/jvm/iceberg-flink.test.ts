import { beforeAll, expect, test } from 'vitest';
import type { TestWeir } from '../support/weir.js';
import { snippet } from './engine.fixture.js';
import { startFlink, type Flink } from './flink.fixture.js';
import { icebergCases, useEngine } from './iceberg.cases.js';

let weir: TestWeir;
let flink: Flink;

useEngine(async (started) => {
  weir = started;
  return (flink = await startFlink());
});
beforeAll(async () => {
  const { token } = await weir.as('ana');
  await flink.sql(snippet('flink.md', 'CREATE CATALOG', { 'http://weir:8080': weir.url, TOKEN: token }));
});

icebergCases({
  catalog: 'c',
  weir: () => weir,
  sql: (statement) => flink.sql(statement),
  atVersion: (version) => `/*+ OPTIONS('snapshot-id' = '${version}') */`,
  spellings: { seen: '2024-03-10T01:02:03.456789Z', wall: '2024-03-10T01:02:03.456789' },
});

test('lists what the principal may see', async () => {
  expect(await flink.sql('SHOW DATABASES IN c')).toEqual(['s']);
  expect(await flink.sql('SHOW TABLES IN c.s')).toContain('plain');
});
