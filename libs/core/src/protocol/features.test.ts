import { Types } from '#lib/expr';
import { expect, test } from 'vitest';
import { add, refusal, struct, type TableSpec, TestTable, withFeatures } from '../log/test-table.fixture.js';
import { formatPartitionValue, parsePartitionValue } from '../schema/partition-value.js';
import { parseSchema, serializeSchema } from '../schema/schema-json.js';
import { assertWritable, protocolFor } from './features.js';

const open = (spec: TableSpec) => TestTable.create(spec).open().snapshot();
const mapped = (type: unknown, id: number) => ({
  type,
  metadata: { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `col-${id}` },
});
const MAPPING = {
  protocol: { minReaderVersion: 2, minWriterVersion: 5 },
  properties: { 'delta.columnMapping.mode': 'name' },
};

test.each<[TableSpec, string, RegExp]>([
  [
    { protocol: withFeatures(['deletionVectors', 'teleport']) },
    'UNSUPPORTED_FEATURE',
    /reader feature teleport,/,
  ],
  [{ protocol: withFeatures(['catalogManaged']) }, 'UNSUPPORTED_FEATURE', /catalogManaged/],
  [{ protocol: withFeatures(['constructor']) }, 'UNSUPPORTED_FEATURE', /constructor/],
  [{ protocol: { minReaderVersion: 4, minWriterVersion: 7 } }, 'UNSUPPORTED_FEATURE', /reader version 4/],
  [{ protocol: { minReaderVersion: 3, minWriterVersion: 7 } }, 'TABLE_DAMAGED', /does not list/],
  [{ columns: { g: 'geometry' } }, 'UNSUPPORTED_FEATURE', /type geometry/],
  [{ columns: { a: 'long', A: 'long' } }, 'TABLE_DAMAGED', /two columns named a/],
  [{ partitionBy: ['nope'] }, 'TABLE_DAMAGED', /partitioned by nope/],
  [MAPPING, 'TABLE_DAMAGED', /id has no physical name/],
  [{ ...MAPPING, properties: { 'delta.columnMapping.mode': 'rank' } }, 'UNSUPPORTED_FEATURE', /mode 'rank'/],
  [
    {
      columns: {
        n: { type: 'integer', metadata: { 'delta.typeChanges': [{ fromType: 'long', toType: 'integer' }] } },
      },
    },
    'UNSUPPORTED_FEATURE',
    /BIGINT to INT/,
  ],
])('refuses to read %j', async (spec, code, message) => {
  await expect(open(spec)).rejects.toMatchObject(refusal(code, message));
});

test.each<[TableSpec, RegExp | undefined]>([
  [{ protocol: { minReaderVersion: 2, minWriterVersion: 6 } }, undefined],
  [{ protocol: withFeatures(['deletionVectors'], ['invariants', 'changeDataFeed']) }, undefined],
  [{ protocol: withFeatures([], ['teleport', 'icebergCompatV2']) }, /icebergCompatV2, teleport/],
  [{ protocol: { minReaderVersion: 1, minWriterVersion: 8 } }, /writer version 8/],
  [
    {
      protocol: { minReaderVersion: 1, minWriterVersion: 6 },
      columns: { id: { type: 'long', metadata: { 'delta.identity.start': 1 } } },
    },
    /identityColumns/,
  ],
  [{ ...MAPPING, columns: { id: mapped('long', 1) } }, undefined],
])('reads %j, and refuses to write it for %s', async (spec, message) => {
  const snapshot = await open(spec);
  const outcome = await Promise.resolve(snapshot)
    .then(assertWritable)
    .then(
      () => 'writable',
      (error) => error.message,
    );
  expect(outcome).toMatch(message ?? /^writable$/);
});

test('a new table gets the lowest protocol that serves it', () => {
  const protocolOf = (type: typeof Types.long, properties = {}) =>
    protocolFor([{ name: 'a', type, nullable: true }], new Map(Object.entries(properties)));
  expect(protocolOf(Types.long)).toEqual({ minReaderVersion: 1, minWriterVersion: 2 });
  expect(protocolOf(Types.long, { 'delta.enableChangeDataFeed': 'true' }).minWriterVersion).toBe(4);
  expect(protocolOf(Types.timestampNtz)).toMatchObject({
    minReaderVersion: 3,
    readerFeatures: ['timestampNtz'],
  });
  expect(protocolOf(Types.long, { 'delta.enableRowTracking': 'true' })).toEqual({
    minReaderVersion: 1,
    minWriterVersion: 7,
    writerFeatures: ['appendOnly', 'invariants', 'rowTracking', 'domainMetadata'],
  });
});

test('an upgrade keeps what the old versions implied, for readers too', () => {
  const upgraded = (minReaderVersion: number) =>
    protocolFor([], new Map(), { minReaderVersion, minWriterVersion: 5 }, ['deletionVectors']);
  expect(upgraded(2).readerFeatures).toEqual(['columnMapping', 'deletionVectors']);
  expect(upgraded(2).writerFeatures).toEqual(expect.arrayContaining(['columnMapping', 'checkConstraints']));
  expect(upgraded(1).readerFeatures).toEqual(['deletionVectors']);
  expect(upgraded(1).writerFeatures).not.toContain('columnMapping');
});

test('detail gives logical names', async () => {
  const configuration = JSON.stringify({ clusteringColumns: [['col-2', 'col-3']] });
  const spec = {
    ...MAPPING,
    protocol: withFeatures(['columnMapping'], ['clustering', 'domainMetadata']),
    columns: { Day: mapped('date', 1), s: mapped(struct({ x: mapped('long', 3) }), 2) },
    partitionBy: ['day'],
  };
  const table = TestTable.create(spec, add('a'), {
    domainMetadata: { domain: 'delta.clustering', configuration },
  });
  expect((await table.open().snapshot()).detail()).toMatchObject({
    numFiles: 1,
    sizeInBytes: 10,
    partitionColumns: ['Day'],
    clusteringColumns: ['s.x'],
    tableFeatures: ['clustering', 'columnMapping', 'domainMetadata'],
  });
});

test('a schema survives being read and written', () => {
  const list = { type: 'array', elementType: struct({ d: 'decimal(38,2)' }), containsNull: false };
  const schema = struct({
    m: { type: { type: 'map', keyType: 'string', valueType: list, valueContainsNull: true } },
    v: { type: 'variant', nullable: false, metadata: { comment: 'c' } },
  });
  expect(JSON.parse(serializeSchema(parseSchema(JSON.stringify(schema))))).toEqual(schema);
});

test('partition values: no zone is UTC, empty is NULL, nonsense is damage', () => {
  const field = (type: typeof Types.long) => ({ name: 'p', type, nullable: true });
  const time = field(Types.timestamp);
  expect(parsePartitionValue(time, '1970-01-01 00:00:01.5')).toBe(1_500_000n);
  expect(formatPartitionValue(Types.timestamp, 1_500_000n)).toBe('1970-01-01T00:00:01.500000Z');
  expect(parsePartitionValue(time, '1970-01-01T00:00:01.500000Z')).toBe(1_500_000n);
  expect([time, field(Types.string)].map((column) => parsePartitionValue(column, ''))).toEqual([null, null]);
  expect(() => parsePartitionValue(field(Types.long), 'secret')).toThrow(
    /column p a value that is no BIGINT\.$/,
  );
});
