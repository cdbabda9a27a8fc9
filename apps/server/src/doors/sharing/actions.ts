import { serializeSchema } from '#lib/core/schema-json';
import type { LinkedFile, SharedTable, TableMetadata } from '#lib/sharing';
import type { Format } from './requests.js';

/** The lines of a reply, in one of the protocol's two formats. */
interface ActionFormat {
  protocol(shared: SharedTable): unknown;
  /** `version` is given where the request named one. */
  metadata(shared: SharedTable & Partial<TableMetadata>, version: number | undefined): unknown;
  file(linked: LinkedFile, stamp: Stamp | undefined): unknown;
}

export interface Stamp {
  readonly version: number;
  readonly timestamp: number;
}

const servesFeed = ({ history, table }: SharedTable): boolean => history && table.hasChangeFeed;

function metadataOf(shared: SharedTable, feedProperty: string): object {
  const { fields, partitionFields } = shared.table.schema;
  return {
    id: shared.id,
    format: { provider: 'parquet', options: {} },
    schemaString: serializeSchema(fields),
    partitionColumns: partitionFields.map(({ name }) => name),
    configuration: servesFeed(shared) ? { [feedProperty]: 'true' } : {},
  };
}

/** Without a size, Spark lists every file to plan a query. */
const sizeOf = ({ size }: Partial<TableMetadata>): object => ({ size: size?.bytes, numFiles: size?.files });

const PARQUET_ACTIONS = { insert: 'add', delete: 'remove', feed: 'cdf' } as const;

const parquet: ActionFormat = {
  protocol: () => ({ protocol: { minReaderVersion: 1 } }),
  metadata: (shared, version) => ({
    metaData: { ...metadataOf(shared, 'enableChangeDataFeed'), version, ...sizeOf(shared) },
  }),
  file({ file: { id, partitionValues, size, stats, change }, url, expiresAt }, stamp) {
    const action = change ? PARQUET_ACTIONS[change.type] : 'file';
    const measured = (action === 'file' || action === 'add') && { stats };
    return {
      [action]: { url, id, partitionValues, size, ...measured, ...stamp, expirationTimestamp: expiresAt },
    };
  },
};

const delta: ActionFormat = {
  protocol(shared) {
    const { features } = shared.table.schema;
    const writerFeatures = [...features, ...(servesFeed(shared) ? ['changeDataFeed'] : [])];
    const deltaProtocol =
      features.length > 0
        ? { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures }
        : { minReaderVersion: 1, minWriterVersion: servesFeed(shared) ? 4 : 2 };
    return { protocol: { deltaProtocol } };
  },
  metadata: (shared, version) => ({
    metaData: { version, ...sizeOf(shared), deltaMetadata: metadataOf(shared, 'delta.enableChangeDataFeed') },
  }),
  file({ file: { id, partitionValues, size, stats, change, time }, url, expiresAt }, stamp) {
    const common = { path: url, partitionValues, size };
    const deltaSingleAction = {
      insert: { add: { ...common, modificationTime: time, dataChange: true, stats } },
      delete: {
        remove: { ...common, deletionTimestamp: time, dataChange: true, extendedFileMetadata: true },
      },
      feed: { cdc: { ...common, dataChange: false } },
    }[change?.type ?? 'insert'];
    return { file: { id, ...stamp, expirationTimestamp: expiresAt, deltaSingleAction } };
  },
};

export const FORMATS: Record<Format, ActionFormat> = { parquet, delta };
