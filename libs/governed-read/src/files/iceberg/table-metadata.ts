import { hash } from 'node:crypto';
import { targetOf } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { sameType } from '#lib/expr';
import { BUCKET } from '../gateway/keys.js';
import type { Servable } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import { flattened, type IcebergSchema, icebergSchemaOf, nameMappingOf } from './iceberg-schema.js';
import type { VersionRun } from './iceberg-versions.js';
import { type ManifestDetail, manifestKey, metadataKey } from './keys.js';
import { PartitionSpec } from './partition-spec.js';

/** Some clients take the id 0 for none. No version is this high. */
const ID_OF_VERSION_0 = 10 ** 15;

export const snapshotIdOf = (version: number): number => version || ID_OF_VERSION_0;
export const versionOf = (snapshotId: number): number => (snapshotId === ID_OF_VERSION_0 ? 0 : snapshotId);

export function locationOf({ securable }: Servable): string {
  const { name } = targetOf(securable);
  if (name.some((part) => /[/?#]/.test(part))) {
    throw new WeirError(
      'NOT_SUPPORTED',
      `${securable.fullName} has / ? or # in its name, so it has no S3 URL`,
      {
        suggestion: 'Rename it, or read it through a view.',
      },
    );
  }
  return `s3://${BUCKET}/${name.join('/')}`;
}

/** What, besides its version and the reader's view, decides a snapshot's files. */
export function stateOf(servable: Servable, table: ServedTable): string {
  const state = servable.kind === 'view' ? table.fingerprint : [servable.measured, table.source?.id];
  return hash('sha256', JSON.stringify([table.view, state]));
}

/** The same on every replica. */
export function metadataOf(
  servable: Servable,
  runs: readonly VersionRun[],
): { key: string; metadata: object } {
  const location = locationOf(servable);
  const { table: latest } = runs.at(-1)!;
  const current = icebergSchemaOf(latest);
  const spec = PartitionSpec.of(latest);
  const schemas = [
    ...new Map(runs.map(({ table }) => icebergSchemaOf(table)).map((one) => [one.id, one])).values(),
  ];
  const snapshots = runs.flatMap(({ table, commits }) => {
    const schema = icebergSchemaOf(table);
    const [older, state] = [
      haveSameTypes(schema, current) ? 'bounds' : 'plain',
      stateOf(servable, table),
    ] as const;
    // An earlier version may have been partitioned otherwise.
    const detailOf = (version: number): ManifestDetail =>
      version === latest.version && !spec.isEmpty ? 'parts' : older;
    // A snapshot holds the whole table, and a stream would take an append's rows for new ones. Readers of appends skip
    // an overwrite, so it has no parent either: a read of what lies between two fails.
    return commits.map(({ version, time }) => ({
      'snapshot-id': snapshotIdOf(version),
      'sequence-number': version + 1,
      'timestamp-ms': time,
      'manifest-list': `${location}/${manifestKey({ version, view: table.view }, detailOf(version), state)}`,
      summary: { operation: 'overwrite', 'delta-version': String(version) },
      'schema-id': schema.id,
    }));
  });
  const last = snapshots.at(-1)!;
  const metadata = {
    'format-version': 2,
    'table-uuid': latest.tableId,
    location,
    'last-sequence-number': last['sequence-number'],
    'last-updated-ms': last['timestamp-ms'],
    'last-column-id': schemas
      .flatMap(({ columns }) => flattened(columns))
      .reduce((most, { id }) => Math.max(most, id), 0),
    'current-schema-id': current.id,
    schemas: schemas.map(({ json }) => json),
    'default-spec-id': spec.id,
    // The server's plans and the earlier snapshots have no partitions.
    'partition-specs': [PartitionSpec.NONE, ...(spec.isEmpty ? [] : [spec])].map(({ id, fields }) => ({
      'spec-id': id,
      fields,
    })),
    'last-partition-id': spec.lastFieldId,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    properties: {
      // Otherwise Spark would answer min() and max() from the bounds, which are loose.
      'write.metadata.metrics.default': 'counts',
      ...(servable.kind === 'view' && {
        'schema.name-mapping.default': JSON.stringify(nameMappingOf(current.columns)),
      }),
    },
    'current-snapshot-id': last['snapshot-id'],
    refs: { main: { 'snapshot-id': last['snapshot-id'], type: 'branch' } },
    snapshots,
    'snapshot-log': snapshots.map((each) => ({
      'snapshot-id': each['snapshot-id'],
      'timestamp-ms': each['timestamp-ms'],
    })),
    'metadata-log': [],
  };
  return { key: metadataKey(latest, hash('sha256', JSON.stringify(metadata))), metadata };
}

/** Clients decode an old snapshot's bounds by the current schema's types. */
function haveSameTypes(old: IcebergSchema, current: IcebergSchema): boolean {
  const types = new Map(current.columns.map(({ id, type }) => [id, type]));
  return old.columns.every(({ id, type }) => {
    const now = types.get(id) ?? type;
    return type.kind === 'decimal' ? sameType(type, now) : type.kind === now.kind;
  });
}
