import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parquetReadObjects } from 'hyparquet';
import { expect, it } from 'vitest';
import { Types } from '#lib/expr';
import { inlineVector } from '../../deletion-vectors/vectors.fixture.js';
import type { DeltaTable, Snapshot } from '../../index.js';
import { decimal, field, ID, struct } from '../../read/tables.fixture.js';
import { copyWithCheckpointOnly } from '../model.fixture.js';
import { useWriting } from '../writing.fixture.js';
import { encodeParquet } from './parquet-encoder.js';

const { create, handMade, lakehouse, newPath } = useWriting();
const DAY = 86_400_000;

async function fromCheckpoint(table: DeltaTable) {
  const { version } = await table.checkpoint();
  const path = copyWithCheckpointOnly(table, version, newPath());
  const bytes = readFileSync(join(path, '_delta_log', readdirSync(join(path, '_delta_log'))[0]!));
  const rows = () => parquetReadObjects({ file: new Uint8Array(bytes).buffer });
  return { snapshot: await lakehouse.table(path).snapshot(), rows };
}

const filesOf = (snapshot: Snapshot) =>
  [...snapshot.files()].map(({ url: _url, ...file }) => file).sort((a, b) => a.path.localeCompare(b.path));
const add = (path: string, more = {}) => ({
  add: { path, size: 1, partitionValues: {}, modificationTime: 2, ...more },
});

it('keeps files, domains, applications and the tombstones that have not expired', async () => {
  const t = handMade([ID], { configuration: { 'delta.setTransactionRetentionDuration': '2 days' } });
  const details = {
    deletionVector: inlineVector([1]),
    tags: { é: null, k: 'v' },
    baseRowId: 0,
    stats: '{"numRecords":3}',
  };
  t.commit(add('a%20b', details), add('young'), add('old'));
  t.commit(
    { remove: { path: 'young', deletionTimestamp: Date.now() - 6 * DAY } },
    { remove: { path: 'old', deletionTimestamp: Date.now() - 8 * DAY } },
    { txn: { appId: 'kept', version: 7 } },
    { txn: { appId: 'expired', version: 1, lastUpdated: Date.now() - 3 * DAY } },
    { domainMetadata: { domain: 'own', configuration: '{}', removed: false } },
  );
  const [original, { snapshot }] = [await t.table.snapshot(), await fromCheckpoint(t.table)];
  expect(filesOf(snapshot)).toEqual(filesOf(original));
  expect([snapshot.metadata, snapshot.protocol, snapshot.domains]).toEqual([
    original.metadata,
    original.protocol,
    original.domains,
  ]);
  expect([...snapshot.transactions.values()]).toEqual([{ appId: 'kept', version: 7n }]);
  expect([...snapshot.tombstones()].map(({ path }) => path)).toEqual(['young']);
  expect(JSON.parse(readFileSync(join(t.path, '_delta_log/_last_checkpoint'), 'utf8'))).toMatchObject({
    version: 2,
    size: 6,
  });
  expect(await t.table.checkpoint()).toEqual({ version: 2, written: false });
});

it('encodes a big table on another thread', async () => {
  const t = handMade([ID]);
  t.commit(...Array.from({ length: 4500 }, (_, n) => add(`f${n}`, { stats: `{"numRecords":${n}}` })));
  expect(filesOf((await fromCheckpoint(t.table)).snapshot)).toEqual(filesOf(await t.table.snapshot()));
});

it('fails as a whole where any batch of rows cannot be encoded', async () => {
  const [good, bad] = [[{ id: 1 }], [{ id: 0.5 }]];
  for (const batches of [[bad], [good, bad]]) {
    await expect(encodeParquet(struct(ID), batches)).rejects.toThrow(/0\.5/);
  }
});

it('follows the V2 spec, and writes statistics as typed values with every digit', async () => {
  const fields = [
    ID,
    field('s', struct(field('d', decimal(38, 2)))),
    field('at', Types.timestamp),
    field('p', Types.date),
  ];
  const table = await create(fields, {
    partitionColumns: ['p'],
    properties: {
      'delta.checkpointPolicy': 'v2',
      'delta.checkpoint.writeStatsAsStruct': 'true',
      'delta.checkpoint.writeStatsAsJson': 'false',
    },
    rows: [{ id: 2n ** 63n - 1n, s: { d: `-${'9'.repeat(36)}.01` }, at: new Date(5), p: '2024-02-29' }],
  });
  const { snapshot, rows } = await fromCheckpoint(table);
  expect(filesOf(snapshot)[0]!.stats).toContain(
    `"minValues":{"id":9223372036854775807,"s":{"d":-${'9'.repeat(36)}.01},"at":"1970-01-01T00:00:00.005`,
  );
  const all = await rows();
  expect(all.flatMap((row) => row.checkpointMetadata?.version ?? [])).toEqual([0n]);
  expect(all.at(-1)!.add.partitionValues_parsed).toEqual({ p: new Date('2024-02-29') });
  expect(all.at(-1)!.add).not.toHaveProperty('stats');
});
