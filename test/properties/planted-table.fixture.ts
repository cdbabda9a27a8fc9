// Random tables in which everything that the reader must not get carries a marker.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parquetMetadata, type SchemaElement } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect } from 'vitest';
import { serializeSchema } from '#lib/core';
import { type DataType, type Field, Types } from '#lib/expr';
import { inlineVector } from '../../libs/core/src/deletion-vectors/vectors.fixture.js';
import type { Random } from './random.fixture.js';

const MARKER = 'SECRET';
const NUMBER_MARKER = 0x1122334455667788n;
const MARKERS = [MARKER, String(NUMBER_MARKER), Buffer.from(BigInt64Array.of(NUMBER_MARKER).buffer)];

/** Each marker that the bytes hold, with what follows it. */
export const markersIn = (bytes: Buffer): string[] =>
  MARKERS.map((marker) => bytes.indexOf(marker))
    .filter((at) => at >= 0)
    .map((at) => bytes.toString('latin1', at, at + 40));

const EMAIL_MASKS: [string, (email: string) => unknown][] = [
  ['USING HASH', () => expect.stringMatching(/^[0-9a-f]{64}$/)],
  ['USING NULL', () => null],
  ['USING REDACT', () => '[REDACTED]'],
  ['USING LAST(4)', (email) => email.slice(-4).padStart(email.length, '*')],
  ['AS (upper(right(email, 4)))', (email) => email.slice(-4).toUpperCase()],
];

type Row = ReturnType<typeof rowOf>;
type Case = 'column mapping' | 'deleted rows' | 'foreign dictionary';

function rowOf(random: Random, id: number, fate: 'visible' | 'hidden' | 'deleted') {
  const mark = fate === 'visible' ? '' : `${MARKER}-${fate}-`;
  const noise = () => random.several(0, 12, () => random.below(2 ** 30).toString(36)).join('');
  return {
    id: BigInt(id),
    dept: fate === 'hidden' ? `${mark}dept` : 'open',
    kind: 'usual',
    note: fate === 'visible' && random.chance(0.2) ? null : mark + noise(),
    amount: fate === 'visible' ? BigInt(random.below(2 ** 30)) : NUMBER_MARKER,
    email: `${MARKER}-email-${String(id).padStart(4, '0')}`,
    ssn: `${MARKER}-ssn-${id % 3}`,
    pin: NUMBER_MARKER,
    who: { name: `${mark}name${id}`, phone: `${MARKER}-phone-${id}` },
  };
}

function fieldsOf(isMapped: boolean): Field[] {
  let id = 0;
  const field = (name: string, type: DataType = Types.string): Field => {
    const mapping = { 'delta.columnMapping.id': ++id, 'delta.columnMapping.physicalName': `${MARKER}-${id}` };
    return { name, type, nullable: true, metadata: isMapped ? mapping : {} };
  };
  return [
    ...['id', 'amount', 'pin'].map((name) => field(name, Types.long)),
    ...['dept', 'email', 'kind', 'ssn', 'note'].map((name) => field(name)),
    field('who', { kind: 'struct', fields: [field('name'), field('phone')] }),
    field('site'),
  ];
}

const storedName = ({ name, metadata }: Field) =>
  String(metadata?.['delta.columnMapping.physicalName'] ?? name);

function elementsOf(field: Field): SchemaElement[] {
  const element = { name: storedName(field), repetition_type: 'OPTIONAL' } as const;
  if (field.type.kind === 'long') return [{ ...element, type: 'INT64' }];
  if (field.type.kind !== 'struct') return [{ ...element, type: 'BYTE_ARRAY', converted_type: 'UTF8' }];
  return [{ ...element, num_children: field.type.fields.length }, ...field.type.fields.flatMap(elementsOf)];
}

function storedValue(row: object, { name, type }: Field): unknown {
  const value = (row as Record<string, object>)[name]!;
  if (type.kind !== 'struct') return value;
  return Object.fromEntries(type.fields.map((field) => [storedName(field), storedValue(value, field)]));
}

/** With statistics, bloom filters, page indexes and key-value metadata. */
function parquetOf(random: Random, fields: Field[], rows: Row[], hasForeignValue: boolean): Uint8Array {
  const written = hasForeignValue ? rows.with(-1, { ...rows.at(-1)!, kind: `${MARKER}-dictionary` }) : rows;
  const bytes = new Uint8Array(
    parquetWriteBuffer({
      schema: [{ name: `${MARKER}-root`, num_children: fields.length }, ...fields.flatMap(elementsOf)],
      columnData: fields.map((field) => ({
        name: storedName(field),
        data: written.map((row) => storedValue(row, field)),
        columnIndex: true,
        bloomFilter: true,
        ...(field.name === 'id' && { encoding: 'DELTA_BINARY_PACKED' }),
        ...(field.name === 'kind' && {
          encoding: 'RLE_DICTIONARY',
          codec: 'UNCOMPRESSED',
          statistics: false,
        }),
      })),
      rowGroupSize: hasForeignValue ? rows.length : random.pick([7, 50, 1000]),
      pageSize: 1024,
      statisticsTruncateLength: Infinity,
      kvMetadata: [{ key: 'pandas', value: `${MARKER}-metadata` }],
      createdBy: `${hasForeignValue ? 'parquet-cpp-arrow' : 'parquet-mr'} version 20.0.0 (build ${MARKER})`,
    }),
  );
  if (!hasForeignValue) return bytes;
  // The chunk ends with the last row's index. At 0, the marker stays in the dictionary with no row that has it.
  const { columns } = parquetMetadata(bytes.buffer).row_groups[0]!;
  const chunk = columns[fields.findIndex(({ name }) => name === 'kind')]!.meta_data!;
  bytes[Number(chunk.dictionary_page_offset! + chunk.total_compressed_size) - 1] = 0;
  return bytes;
}

function statsOf(fields: Field[], rows: Row[]): string {
  const texts = fields.filter(({ type }) => type.kind === 'string');
  const bound = (at: number) =>
    Object.fromEntries(
      texts.map((field) => [
        storedName(field),
        rows
          .flatMap((row) => storedValue(row, field) ?? [])
          .sort()
          .at(at),
      ]),
    );
  const nullCount = Object.fromEntries(
    texts.map((field) => [storedName(field), rows.filter((row) => storedValue(row, field) === null).length]),
  );
  return JSON.stringify({ numRecords: rows.length, minValues: bound(0), maxValues: bound(-1), nullCount });
}

/** Writes the table, and gives the statements that register and govern it, and what its files must then hold. */
export function plantedTable(random: Random, name: string, folder: string) {
  const [isMapped, hasFilter, hidesPhone] = [random.chance(0.4), random.chance(0.7), random.chance(0.5)];
  const [emailMask, maskEmail] = random.pick(EMAIL_MASKS);
  const fields = fieldsOf(isMapped);
  const stored = fields.slice(0, -1);
  const cases = new Set<Case>(isMapped ? ['column mapping'] : []);
  const visible: Row[] = [];
  const sources: Uint8Array[] = [];
  mkdirSync(join(folder, '_delta_log'), { recursive: true });

  const adds = random.several(3, 5, (index) => {
    const hiddenShare = hasFilter && index > 0 ? random.pick([0, 0.1, 0.9, 1]) : 0;
    const deletedShare = index > 0 && random.chance(0.3) ? 0.2 : 0;
    const fates = random.several(1, random.pick([3, 300]), () =>
      random.chance(hiddenShare) ? 'hidden' : random.chance(deletedShare) ? 'deleted' : 'visible',
    );
    const rows = fates.map((fate, at) => rowOf(random, index * 1000 + at, fate));
    const deleted = fates.flatMap((fate, at) => (fate === 'deleted' ? at : []));
    const hasForeignValue = hasFilter && rows.length > 1 && random.chance(0.5);
    visible.push(...rows.filter((_, at) => fates[at] === 'visible'));
    if (deleted.length > 0) cases.add('deleted rows');
    if (hasForeignValue && fates.every((fate) => fate === 'visible')) cases.add('foreign dictionary');

    const path = `${MARKER}-${index}.parquet`;
    sources.push(parquetOf(random, stored, rows, hasForeignValue));
    writeFileSync(join(folder, path), sources[index]!);
    const add = {
      path,
      size: sources[index]!.length,
      partitionValues: {
        [storedName(fields.at(-1)!)]: fates.includes('visible') ? 'north' : `${MARKER}-site`,
      },
      modificationTime: index,
      dataChange: true,
      stats: random.chance(0.7) ? statsOf(stored, rows) : undefined,
      deletionVector: deleted.length > 0 ? inlineVector(deleted) : undefined,
    };
    return { add };
  });

  const features = ['columnMapping', 'deletionVectors'];
  const protocol = {
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: features,
    writerFeatures: features,
  };
  const metaData = {
    id: randomUUID(),
    format: { provider: 'parquet', options: {} },
    schemaString: serializeSchema(fields),
    partitionColumns: ['site'],
    configuration: isMapped ? { 'delta.columnMapping.mode': 'name' } : {},
  };
  const actions = [{ protocol }, { metaData }, ...adds].map((action) => `${JSON.stringify(action)}\n`);
  writeFileSync(join(folder, '_delta_log', `${'0'.repeat(20)}.json`), actions.join(''));

  const masks = {
    email: emailMask,
    ssn: 'USING HIDE',
    pin: 'USING HIDE',
    'who.phone': hidesPhone ? 'USING HIDE' : 'USING NULL',
  };
  const statements = [
    `CREATE TABLE ${name} LOCATION '${folder}'`,
    ...Object.entries(masks).map(
      ([column, mask], at) => `CREATE COLUMN MASK m${at} ON ${name} COLUMN ${column} ${mask}`,
    ),
    ...(hasFilter ? [`CREATE ROW FILTER f ON ${name} AS (dept = 'open')`] : []),
  ];
  const visibleRows = visible.map(({ ssn: _ssn, pin: _pin, email, who, ...permitted }) => ({
    ...permitted,
    email: maskEmail(email),
    who: hidesPhone ? { name: who.name } : { name: who.name, phone: null },
  }));
  return { statements: statements.join(';\n'), sources, visibleRows, cases };
}
