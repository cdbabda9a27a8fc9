import { hash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ServedFile } from '../served-file.js';
import type { ServedTable } from '../served-table.js';
import { type AvroWriter, avroWriterOf } from './avro-file.js';
import { boundBytes, boundsIn } from './file-bounds.js';
import { icebergSchemaOf, type NumberedField } from './iceberg-schema.js';
import { ALL_COLUMNS, icebergDataKey, type ManifestDetail, manifestKey } from './keys.js';
import { MANIFEST_FILE, manifestEntryOf } from './manifest-schemas.js';
import { type PartitionedFile, PartitionSpec } from './partition-spec.js';
import { snapshotIdOf } from './table-metadata.js';

const FILES_IN_MANIFEST = { least: 50, most: 1000 };
const ADDED = 1;
const DATA = 0;

export interface ManifestTerms {
  readonly table: ServedTable;
  readonly location: string;
  readonly state: string;
  readonly detail: ManifestDetail;
}

export interface MetadataFile {
  readonly bytes: Buffer;
  readonly etag: string;
}

/** A snapshot's manifest list and manifests, by their keys in the table's folder. */
export type Manifests = ReadonlyMap<string, MetadataFile>;

export const metadataFileOf = (bytes: Buffer): MetadataFile => ({ bytes, etag: hash('sha256', bytes) });

/** The same bytes on every replica. */
export async function manifestsOf(
  { table, location, state, detail }: ManifestTerms,
  files: readonly ServedFile[],
): Promise<Manifests> {
  const schema = icebergSchemaOf(table);
  const [snapshotId, sequence] = [snapshotIdOf(table.version), table.version + 1];
  const entryOf = (spec: PartitionSpec, { file, values }: PartitionedFile): object => ({
    status: ADDED,
    snapshot_id: snapshotId,
    data_file: {
      content: DATA,
      file_path: `${location}/${icebergDataKey(table, ALL_COLUMNS, file)}`,
      file_format: 'PARQUET',
      partition: spec.recordOf(values),
      record_count: file.rowCount,
      file_size_in_bytes: file.size,
      ...metricsOf(file, detail === 'plain' ? [] : schema.columns),
    },
  });
  const headerOf = (spec: PartitionSpec): Record<string, string> => ({
    schema: JSON.stringify(schema.json),
    'schema-id': String(schema.id),
    'partition-spec': JSON.stringify(spec.fields),
    'partition-spec-id': String(spec.id),
    'format-version': '2',
    content: 'data',
  });

  const objects = new Map<string, MetadataFile>();
  const listed: object[] = [];
  const own = detail === 'parts' ? PartitionSpec.of(table) : PartitionSpec.NONE;
  for await (const { spec, part, write } of partsOf(own, files)) {
    const manifest = metadataFileOf(
      write(
        headerOf(spec),
        part.map((file) => entryOf(spec, file)),
      ),
    );
    const key = manifestKey(table, detail, manifest.etag, listed.length);
    objects.set(key, manifest);
    listed.push({
      manifest_path: `${location}/${key}`,
      manifest_length: manifest.bytes.length,
      partition_spec_id: spec.id,
      content: DATA,
      sequence_number: sequence,
      min_sequence_number: sequence,
      added_snapshot_id: snapshotId,
      added_files_count: part.length,
      existing_files_count: 0,
      deleted_files_count: 0,
      added_rows_count: part.reduce((sum, { file }) => sum + file.rowCount, 0),
      existing_rows_count: 0,
      deleted_rows_count: 0,
      partitions: spec.summariesOf(part),
    });
    await nextTurn();
  }
  const about = {
    'snapshot-id': String(snapshotId),
    'sequence-number': String(sequence),
    'format-version': '2',
  };
  const writeList = await avroWriterOf(MANIFEST_FILE);
  return objects.set(manifestKey(table, detail, state), metadataFileOf(writeList(about, listed)));
}

/** The files of each manifest. */
async function* partsOf(
  own: PartitionSpec,
  files: readonly ServedFile[],
): AsyncIterable<{ spec: PartitionSpec; part: PartitionedFile[]; write: AvroWriter }> {
  for (const [spec, fits] of [
    [own, true],
    [PartitionSpec.NONE, false],
  ] as const) {
    const sorted = spec.sorted(files.filter((file) => own.fits(file) === fits));
    if (sorted.length === 0) continue;
    const write = await avroWriterOf(manifestEntryOf(spec.avroFields));
    const length = fits ? partitionedLengthOf(sorted.length) : FILES_IN_MANIFEST.most;
    for (let start = 0; start < sorted.length; start += length)
      yield { spec, part: sorted.slice(start, start + length), write };
  }
}

/** A query of one partition reads the whole list and one manifest, and any other query requests every manifest. */
const partitionedLengthOf = (fileCount: number): number =>
  Math.min(Math.max(Math.ceil(4 * Math.sqrt(fileCount)), FILES_IN_MANIFEST.least), FILES_IN_MANIFEST.most);

function metricsOf(file: ServedFile, columns: readonly NumberedField[]): object {
  const boundsOf = boundsIn(file);
  const known = columns.map((column) => ({ key: column.id, type: column.type, ...boundsOf(column) }));
  const counted = known.filter(({ nulls }) => nulls);
  const bounds = (side: 'lower' | 'upper'): object[] =>
    known.flatMap(({ key, type, [side]: value }) =>
      value === undefined ? [] : { key, value: boundBytes(type, value) },
    );
  return {
    value_counts: counted.map(({ key }) => ({ key, value: file.rowCount })),
    null_value_counts: counted.map(({ key, nulls }) => ({ key, value: nulls === 'all' ? file.rowCount : 0 })),
    lower_bounds: bounds('lower'),
    upper_bounds: bounds('upper'),
  };
}
