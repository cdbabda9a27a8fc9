import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Lakehouse, parseFilter, readChanges, readRows, toObjects, Types } from '#lib/core';
import { BitmapError, wordsOf } from '../../libs/core/src/deletion-vectors/bitmap.js';
import {
  bitmapOf,
  inlineVector,
  storedVectors,
} from '../../libs/core/src/deletion-vectors/vectors.fixture.js';
import { add, remove, struct, withFeatures } from '../../libs/core/src/log/test-table.fixture.js';
import { fuzz, replaced, spliced, succeeds } from './mutations.fixture.js';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'weir-fuzz-')));
const lakehouse = new Lakehouse();
const byte = fc.oneof(fc.constantFrom(0, 1, 0x7f, 0xff), fc.nat(0xff));
const noise = fc.oneof(
  fc.constantFrom<unknown>(undefined, null, true, [], {}, [null], { a: {} }),
  fc.constantFrom(0, -1, 0.5, 2 ** 31, 2 ** 53, 1e300, -1e300),
  fc.constantFrom(
    '',
    ' ',
    '%',
    '%00',
    '\0',
    '\ud800',
    "'",
    '..',
    'a:b',
    '__proto__',
    'id',
    'u',
    'p',
    'array',
  ),
  fc.constantFrom('decimal(0,9)', 'date', '0000-00-00', '9'.repeat(400)),
);
const STATS = { numRecords: 3, minValues: { id: 0 }, maxValues: { id: 2 }, nullCount: { id: 0 } };
const SCHEMA = struct({ id: 'long', day: 'date', home: { type: struct({ city: 'string' }) } });

let parquet: Buffer;
let tables = 0;

beforeAll(async () => {
  const fields = [{ name: 'id', type: Types.long, nullable: true }];
  const table = await lakehouse.createTable(join(folder, 'seed'), {
    fields,
    rows: [0, 1, 2].map((id) => ({ id })),
  });
  const [file] = (await table.snapshot()).files();
  parquet = readFileSync(join(folder, 'seed', file!.path));
});
afterAll(async () => {
  await lakehouse.close();
  rmSync(folder, { recursive: true, force: true });
});

/** The schema and statistics stay objects, so that mutations reach into them. */
function actionsWith(deletionVector: unknown): object[] {
  const file = { size: parquet.length, partitionValues: { day: '2024-01-01' }, deletionVector };
  const configuration = { 'delta.enableChangeDataFeed': 'true', 'delta.logRetentionDuration': '1 day' };
  return [
    { commitInfo: { timestamp: 1, operation: 'WRITE', operationMetrics: { numFiles: '1' } } },
    { protocol: withFeatures(['deletionVectors'], ['domainMetadata']) },
    {
      metaData: { id: 'one', createdTime: 1, schemaString: SCHEMA, partitionColumns: ['day'], configuration },
    },
    { add: { ...add('data.parquet', file).add, stats: STATS } },
    remove('old.parquet', { dataChange: false }),
    { txn: { appId: 'app', version: 1, lastUpdated: 1 } },
    { domainMetadata: { domain: 'delta.clustering', configuration: '{}', removed: false } },
  ];
}

function logOf(actions: unknown): string {
  const nested = (key: string, value: unknown) =>
    key === 'schemaString' || key === 'stats' ? JSON.stringify(value) : value;
  return (actions as unknown[]).map((action) => JSON.stringify(action, nested)).join('\n');
}

function tableWith(log: (path: string) => string | Uint8Array) {
  const path = join(folder, String(tables++));
  mkdirSync(join(path, '_delta_log'), { recursive: true });
  writeFileSync(join(path, 'data.parquet'), parquet);
  writeFileSync(join(path, '_delta_log', `${'0'.repeat(20)}.json`), log(path));
  return lakehouse.table(path);
}

/** Tries each way of reading a table, and tells whether it gave rows. */
async function reads(log: string | Uint8Array): Promise<boolean> {
  const table = tableWith(() => log);
  await succeeds(() => table.check());
  await succeeds(async () => (await table.history()).map(({ timestamp }) => timestamp.toISOString()));
  await succeeds(async () => (await table.snapshot()).detail());
  await succeeds(async () => toObjects((await readChanges(table, { from: 0 })).read()));
  return succeeds(async () => {
    const snapshot = await table.snapshot();
    return toObjects(
      readRows(snapshot, { where: parseFilter("id > 0 AND day > '2020-01-01'", snapshot.fields) }),
    );
  });
}

test('any value in any place of a log action gives rows or a typed error', () =>
  fuzz(70, replaced(actionsWith(inlineVector([1])), noise), (actions) => reads(logOf(actions))));

test('any bytes in a commit give rows or a typed error', () => {
  const bytes = [...Buffer.from(logOf(actionsWith(inlineVector([1]))))];
  return fuzz(40, spliced(bytes, byte), (changed) => reads(Uint8Array.from(changed)));
});

test("any bytes in a deletion vector's bitmap give as many rows as the log says, or a typed error", () => {
  const rows = [1, 2, 3, 70_000, 140_000, 140_001, 200_000, 2 ** 33];
  const bitmaps = fc.boolean().chain((withRuns) => spliced([...bitmapOf(rows, withRuns)], byte));
  return fuzz(1000, bitmaps, (bytes) => {
    try {
      const bits = [...wordsOf(Buffer.from(bytes), rows.length)].map(([, word]) => BigInt.asUintN(64, word));
      expect(bits.flatMap((word) => word.toString(2).match(/1/g))).toHaveLength(rows.length);
      return true;
    } catch (error) {
      if (error instanceof BitmapError) return false;
      throw error;
    }
  });
});

test('a damaged vector file or descriptor never brings a deleted row back', () => {
  const path = join(folder, 'vector.bin');
  const vector = { ...storedVectors(path, [1])[0], pathOrInlineDv: 'vector.bin' };
  const bytes = [...readFileSync(path)];
  const damage = fc.oneof(
    fc.tuple(fc.constant(vector), spliced(bytes, byte)),
    fc.tuple(replaced(vector, noise), fc.constant(bytes)),
  );
  return fuzz(50, damage, ([descriptor, content]) => {
    const table = tableWith((tablePath) => {
      writeFileSync(join(tablePath, 'vector.bin'), Uint8Array.from(content));
      return logOf(actionsWith(descriptor));
    });
    return succeeds(async () =>
      expect(await toObjects(readRows(await table.snapshot()))).toMatchObject([{ id: 0 }, { id: 2 }]),
    );
  });
});

test('a struct with no fields and a vector of negative size are refused', async () => {
  const log = logOf(actionsWith(inlineVector([1])));
  expect(await reads(log)).toBe(true);
  expect(await reads(log.replace(/\[\{\\"name\\":\\"city.*?\]/, '[]'))).toBe(false);
  const negative = { storageType: 'p', pathOrInlineDv: 'data.parquet', sizeInBytes: -9, cardinality: 1 };
  expect(await reads(logOf(actionsWith(negative)))).toBe(false);
});
