import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Lakehouse, serializeSchema, type Snapshot } from '#lib/core';
import { inlineVector, storedVectors } from '../../libs/core/src/deletion-vectors/vectors.fixture.js';
import type { TableSpec } from '../support/tables.js';
import type { TestWeir } from '../support/weir.js';
import { SharingClient } from './client.fixture.js';

/** Odd ids are in CARDIO and even ones in ONCO. Those up to 4 are in the north. */
export const visit = (id: number) => [
  id,
  id % 2 ? 'CARDIO' : 'ONCO',
  `person${id}@example.org`,
  id <= 4 ? 'north' : 'south',
];

export const VISITS: TableSpec = {
  columns: { id: 'integer', dept: 'string', email: 'string', site: 'string' },
  partitionBy: ['site'],
  rows: [1, 2, 3, 4, 5, 6, 7, 8].map(visit),
  properties: { 'delta.enableChangeDataFeed': 'true' },
};

/** The share `sh` of the catalog `c`, granted to a recipient for each department. */
export async function openClinic(weir: TestWeir): Promise<{ cardio: SharingClient; onco: SharingClient }> {
  const cardio = await SharingClient.from(weir, `CREATE RECIPIENT cardio WITH ATTRIBUTES (dept = 'CARDIO')`);
  const onco = await SharingClient.from(weir, `CREATE RECIPIENT onco WITH ATTRIBUTES (dept = 'ONCO')`);
  await weir.sql('CREATE SHARE sh; GRANT SELECT ON SHARE sh TO RECIPIENT cardio, RECIPIENT onco');
  return { cardio, onco };
}

export const ownDepartment = (table: string): string =>
  `CREATE ROW FILTER own ON c.s.${table} AS (dept = current_user_attribute('dept'))`;

/** Creates `c.s.NAME`, shared with its history as `sh.s.NAME`, and gives its path. */
export async function shareTable(
  weir: TestWeir,
  name: string,
  policies = '',
  spec = VISITS,
): Promise<string> {
  const path = await weir.createTable(`c.s.${name}`, spec);
  await weir.sql(`ALTER SHARE sh ADD TABLE c.s.${name} WITH HISTORY; ${policies}`);
  return path;
}

/** Commits as another engine would. */
export async function commit(path: string, actionsOn: (snapshot: Snapshot) => object[]): Promise<void> {
  const lakehouse = new Lakehouse();
  try {
    const snapshot = await lakehouse.table(path).snapshot();
    const file = join(path, '_delta_log', `${String(snapshot.version + 1).padStart(20, '0')}.json`);
    await writeFile(
      file,
      actionsOn(snapshot)
        .map((action) => `${JSON.stringify(action)}\n`)
        .join(''),
    );
  } finally {
    await lakehouse.close();
  }
}

const FEATURES = ['deletionVectors', 'columnMapping'];
const protocol = {
  minReaderVersion: 3,
  minWriterVersion: 7,
  readerFeatures: FEATURES,
  writerFeatures: [...FEATURES, 'changeDataFeed'],
};

/** Named by a UUID, here the one of all zeros, which is twenty zeros in Z85. */
function vectorInTable(table: string, rows: number[]): object {
  const [stored] = storedVectors(
    join(table, 'deletion_vector_00000000-0000-0000-0000-000000000000.bin'),
    rows,
  );
  return { ...stored, storageType: 'u', pathOrInlineDv: '0'.repeat(20) };
}

/** Deletes the first two rows of each file with a deletion vector. */
export function deleteFirstRows(path: string, { inline = true } = {}): Promise<void> {
  const deletionVector = inline ? inlineVector([0, 1]) : vectorInTable(path, [0, 1]);
  return commit(path, (snapshot) => [
    { protocol },
    ...[...snapshot.files()].flatMap(({ path: name, partitionValues, size, modificationTime, stats }) => {
      const file = { path: name, partitionValues, size, dataChange: true };
      return [{ remove: file }, { add: { ...file, modificationTime, stats, deletionVector } }];
    }),
  ]);
}

/** Turns column mapping on, and renames `email` to `contact`. */
export function renameEmail(path: string): Promise<void> {
  return commit(path, ({ metadata, fields }) => {
    const mapped = fields.map((field, index) => ({
      ...field,
      name: field.name === 'email' ? 'contact' : field.name,
      metadata: { 'delta.columnMapping.id': index + 1, 'delta.columnMapping.physicalName': field.name },
    }));
    const configuration = { ...metadata.configuration, 'delta.columnMapping.mode': 'name' };
    return [
      { protocol },
      { metaData: { ...metadata, schemaString: serializeSchema(mapped), configuration } },
    ];
  });
}

/** The built files on a server's disk, or with `counts` its counts. */
export async function cachedRewrites({ options }: TestWeir, kind = 'parquet'): Promise<string[]> {
  const cache = join(options.dataDirectory, 'cache');
  const names = await readdir(cache, { recursive: true });
  return names
    .filter((name) => name.includes('rewritten-') && name.endsWith(`.${kind}`))
    .map((name) => join(cache, name));
}
