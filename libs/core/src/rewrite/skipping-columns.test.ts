import type { FileMetaData } from 'hyparquet';
import { expect, test } from 'vitest';
import { Types } from '#lib/expr';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { FileSlice } from './file-slice.js';
import { skippingColumns } from './skipping-columns.js';

/** In thousandths of a file. */
const BYTES = { id: 200, batch: 1, at: 100, amount: 699 };
const fields = Object.keys(BYTES).map((name) => ({
  name,
  type: name === 'at' ? Types.timestamp : Types.long,
  nullable: true,
}));
const columns = Object.entries(BYTES).map(([name, bytes]) => ({
  meta_data: { path_in_schema: [name], total_compressed_size: BigInt(bytes) },
}));

/** Every column but `amount` grows from file to file. */
function file(index: number, [least, most] = [0, 100]): FileSlice {
  const bounds = { id: index, batch: index, at: new Date(index * 1000) };
  const stats = { minValues: { ...bounds, amount: least }, maxValues: { ...bounds, amount: most } };
  const logged = { url: '', partitionValues: {}, size: 2 ** 20 };
  return { url: '', given: [], time: index, stats: JSON.stringify(stats), logged };
}

async function chosen(slices: FileSlice[], clusteringColumns: string[][] = [], among = fields) {
  const snapshot = {
    fields,
    protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['clustering'] },
    domains: new Map([['delta.clustering', { configuration: JSON.stringify({ clusteringColumns }) }]]),
  } as unknown as Snapshot;
  const footer = { row_groups: [{ columns }] } as unknown as FileMetaData;
  return (await skippingColumns(snapshot, among, slices, async () => footer)).map(({ path }) => path[0]);
}

const files = [0, 1, 2, 3].map((index) => file(index));

test('a time goes first, and other clustered columns only where they are cheap', async () => {
  expect(await chosen(files)).toEqual(['batch', 'at']);
});

test('a declared column is taken at any price, unless it is masked', async () => {
  expect(await chosen(files, [['amount']])).toEqual(['batch', 'at', 'amount']);
  expect(await chosen(files, [['amount']], fields.slice(0, 1))).toEqual(['id']);
});

test('appended files do not change the choice until the table has doubled', async () => {
  const probes = [4, 5, 6, 7].map((index) => file(index, [index * 100, index * 100]));
  expect(await chosen([...files, ...probes.slice(0, 3)], [], fields.slice(3))).toEqual([]);
  expect(await chosen([...files, ...probes], [], fields.slice(3))).toEqual(['amount']);
});
