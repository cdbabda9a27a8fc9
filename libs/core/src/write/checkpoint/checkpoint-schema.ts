import { type DataType, type Field, Types } from '#lib/expr';
import { physicalNameOf } from '../../schema/schema-json.js';

const { string, long, integer, boolean } = Types;
const STRING_MAP: DataType = { kind: 'map', key: string, value: string, valueContainsNull: true };
const STRINGS: DataType = { kind: 'array', element: string, containsNull: true };

export function structOf(members: Readonly<Record<string, DataType | undefined>>): DataType {
  const fields = Object.entries(members).flatMap(([name, type]) =>
    type ? [{ name, type, nullable: true }] : [],
  );
  return { kind: 'struct', fields };
}

export interface CheckpointShape {
  readonly isV2: boolean;
  readonly hasJsonStats: boolean;
  /** The types of `stats_parsed` and `partitionValues_parsed`, where the table asks for them. */
  readonly parsedStats?: DataType | undefined;
  readonly parsedPartitions?: DataType | undefined;
}

/** One row of a checkpoint. */
export function checkpointType({
  isV2,
  hasJsonStats,
  parsedStats,
  parsedPartitions,
}: CheckpointShape): DataType {
  const file = { path: string, partitionValues: STRING_MAP, size: long, dataChange: boolean };
  const details = {
    deletionVector: structOf({
      storageType: string,
      pathOrInlineDv: string,
      offset: integer,
      sizeInBytes: integer,
      cardinality: long,
    }),
    baseRowId: long,
    defaultRowCommitVersion: long,
  };
  return structOf({
    txn: structOf({ appId: string, version: long, lastUpdated: long }),
    add: structOf({
      ...file,
      modificationTime: long,
      tags: STRING_MAP,
      ...details,
      clusteringProvider: string,
      stats: hasJsonStats ? string : undefined,
      partitionValues_parsed: parsedPartitions,
      stats_parsed: parsedStats,
    }),
    remove: structOf({ ...file, deletionTimestamp: long, extendedFileMetadata: boolean, ...details }),
    metaData: structOf({
      id: string,
      name: string,
      description: string,
      format: structOf({ provider: string, options: STRING_MAP }),
      schemaString: string,
      partitionColumns: STRINGS,
      configuration: STRING_MAP,
      createdTime: long,
    }),
    protocol: structOf({
      minReaderVersion: integer,
      minWriterVersion: integer,
      readerFeatures: STRINGS,
      writerFeatures: STRINGS,
    }),
    domainMetadata: structOf({ domain: string, configuration: string, removed: boolean }),
    ...(isV2 && {
      checkpointMetadata: structOf({ version: long, tags: STRING_MAP }),
      sidecar: structOf({ path: string, sizeInBytes: long, modificationTime: long, tags: STRING_MAP }),
    }),
  });
}

/** The fields under their physical names, each leaf as `typeOf` says. Undefined where none is left. */
export function physicalStruct(
  fields: readonly Field[],
  typeOf: (leaf: DataType, path: readonly string[]) => DataType | undefined,
  parents: readonly string[] = [],
): DataType | undefined {
  const kept = fields.flatMap((field) => {
    const path = [...parents, field.name];
    const type =
      field.type.kind === 'struct'
        ? physicalStruct(field.type.fields, typeOf, path)
        : typeOf(field.type, path);
    return type ? [{ name: physicalNameOf(field), type, nullable: true }] : [];
  });
  return kept.length > 0 ? { kind: 'struct', fields: kept } : undefined;
}
