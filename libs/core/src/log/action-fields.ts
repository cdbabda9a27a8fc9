import type {
  Action,
  AddAction,
  CdcAction,
  DeletionVectorDescriptor,
  MetadataAction,
  ProtocolAction,
  RemoveAction,
  StringMap,
} from './actions.js';

// Checked by hand because a replay passes millions of actions through here. Fields that decide which rows a
// table has are required; the rest are as lenient as the writers in use make necessary.

type Fields = Readonly<Record<string, unknown>>;

function invalid(name: string): Error {
  return new Error(`${name} is missing or has the wrong type`);
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function fields(value: unknown, name: string): Fields {
  if (!isFields(value)) throw invalid(name);
  return value;
}

function text(value: unknown, name: string): string {
  if (typeof value !== 'string') throw invalid(name);
  return value;
}

function path(value: unknown, name: string): string {
  return text(value === '' ? undefined : value, name);
}

function integer(value: unknown, name: string): number {
  if (typeof value !== 'bigint' && !Number.isInteger(value)) throw invalid(name);
  return Number(value);
}

function count(value: unknown, name: string): number {
  const number = integer(value, name);
  if (number < 0 || !Number.isSafeInteger(number)) throw new Error(`${name} is out of range`);
  return number;
}

function texts(value: unknown, name: string): string[] {
  if (!Array.isArray(value)) throw invalid(name);
  return value.map((item) => text(item, name));
}

function stringMap(value: unknown, name: string): StringMap {
  const map = fields(value ?? {}, name);
  if (Object.values(map).every((item) => item === null || typeof item === 'string')) return map as StringMap;
  return Object.fromEntries(
    Object.entries(map).map(([key, item]) => {
      // A number that JSON.parse may have rounded cannot stand in for its text.
      const isExact = typeof item === 'boolean' || Number.isSafeInteger(item);
      return [key, item === null ? null : isExact ? String(item) : text(item, name)];
    }),
  );
}

function optional<T>(read: (value: unknown, name: string) => T, value: unknown, name: string): T | undefined {
  return value === undefined || value === null ? undefined : read(value, name);
}

function deletionVector(value: unknown, name: string): DeletionVectorDescriptor {
  const vector = fields(value, name);
  const { storageType } = vector;
  if (storageType !== 'u' && storageType !== 'i' && storageType !== 'p') throw invalid(`${name}.storageType`);
  return {
    storageType,
    pathOrInlineDv: text(vector.pathOrInlineDv, `${name}.pathOrInlineDv`),
    offset: optional(count, vector.offset, `${name}.offset`),
    sizeInBytes: count(vector.sizeInBytes, `${name}.sizeInBytes`),
    cardinality: count(vector.cardinality, `${name}.cardinality`),
  };
}

/** The optional fields of a checkpoint's `add` or `remove`. */
export function checkFileDetails(file: Fields): Partial<AddAction & RemoveAction> {
  return {
    deletionVector: optional(deletionVector, file.deletionVector, 'deletionVector'),
    tags: optional(stringMap, file.tags, 'tags'),
    baseRowId: optional(integer, file.baseRowId, 'baseRowId'),
    defaultRowCommitVersion: optional(integer, file.defaultRowCommitVersion, 'defaultRowCommitVersion'),
    clusteringProvider: optional(text, file.clusteringProvider, 'clusteringProvider'),
    extendedFileMetadata: optional(Boolean, file.extendedFileMetadata, 'extendedFileMetadata'),
  };
}

function add(file: Fields): AddAction {
  return {
    path: path(file.path, 'add.path'),
    partitionValues: stringMap(file.partitionValues, 'add.partitionValues'),
    size: integer(file.size, 'add.size'),
    modificationTime: integer(file.modificationTime ?? 0, 'add.modificationTime'),
    dataChange: file.dataChange !== false,
    stats: typeof file.stats === 'string' ? file.stats : undefined,
    ...checkFileDetails(file),
  };
}

function remove(file: Fields): RemoveAction {
  return {
    path: path(file.path, 'remove.path'),
    deletionTimestamp: optional(integer, file.deletionTimestamp, 'remove.deletionTimestamp'),
    dataChange: file.dataChange !== false,
    partitionValues: optional(stringMap, file.partitionValues, 'remove.partitionValues'),
    size: optional(integer, file.size, 'remove.size'),
    stats: typeof file.stats === 'string' ? file.stats : undefined,
    ...checkFileDetails(file),
  };
}

function cdc(file: Fields): CdcAction {
  return {
    path: path(file.path, 'cdc.path'),
    partitionValues: stringMap(file.partitionValues, 'cdc.partitionValues'),
    size: integer(file.size, 'cdc.size'),
    tags: optional(stringMap, file.tags, 'cdc.tags'),
  };
}

function metaData(metadata: Fields): MetadataAction {
  const format = fields(metadata.format ?? {}, 'metaData.format');
  return {
    id: text(metadata.id, 'metaData.id'),
    name: optional(text, metadata.name, 'metaData.name'),
    description: optional(text, metadata.description, 'metaData.description'),
    format: {
      provider: text(format.provider ?? 'parquet', 'metaData.format.provider'),
      options: stringMap(format.options, 'metaData.format.options'),
    },
    // A few writers create a table without a schema and give it one in a later commit.
    schemaString: text(metadata.schemaString ?? '', 'metaData.schemaString'),
    partitionColumns: texts(metadata.partitionColumns ?? [], 'metaData.partitionColumns'),
    createdTime: optional(integer, metadata.createdTime, 'metaData.createdTime'),
    configuration: stringMap(metadata.configuration, 'metaData.configuration'),
  };
}

function protocol(versions: Fields): ProtocolAction {
  return {
    minReaderVersion: integer(versions.minReaderVersion, 'protocol.minReaderVersion'),
    minWriterVersion: integer(versions.minWriterVersion, 'protocol.minWriterVersion'),
    readerFeatures: optional(texts, versions.readerFeatures, 'protocol.readerFeatures'),
    writerFeatures: optional(texts, versions.writerFeatures, 'protocol.writerFeatures'),
  };
}

const CHECKS: { readonly [Kind in keyof Action]-?: (body: Fields) => NonNullable<Action[Kind]> } = {
  add,
  remove,
  cdc,
  metaData,
  protocol,
  commitInfo: (info) => info,
  txn: ({ appId, version, lastUpdated }) => ({
    appId: text(appId, 'txn.appId'),
    version: typeof version === 'bigint' ? version : BigInt(integer(version, 'txn.version')),
    lastUpdated: optional(integer, lastUpdated, 'txn.lastUpdated'),
  }),
  domainMetadata: ({ domain, configuration, removed }) => ({
    domain: text(domain, 'domainMetadata.domain'),
    configuration: text(configuration ?? '', 'domainMetadata.configuration'),
    removed: removed === true,
  }),
  sidecar: (sidecar) => ({
    path: path(sidecar.path, 'sidecar.path'),
    sizeInBytes: optional(integer, sidecar.sizeInBytes, 'sidecar.sizeInBytes'),
  }),
  checkpointMetadata: ({ version }) => ({ version: integer(version, 'checkpointMetadata.version') }),
};

/** The actions in one line of JSON or row of Parquet. Unknown kinds are ignored, as the protocol asks. */
export function checkActions(record: unknown): Action[] {
  const actions: Action[] = [];
  const line = fields(record, 'the action');
  for (const kind in line) {
    const body = line[kind];
    if (body === null || !Object.hasOwn(CHECKS, kind)) continue;
    if (kind === 'commitInfo' && !isFields(body)) continue;
    actions.push({ [kind]: CHECKS[kind as keyof Action](fields(body, kind)) });
  }
  return actions;
}
