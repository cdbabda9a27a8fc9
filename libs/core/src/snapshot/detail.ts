import type { Field } from '#lib/expr';
import { featuresOf } from '../protocol/features.js';
import { physicalNameOf } from '../schema/schema-json.js';
import type { Snapshot } from './snapshot.js';

/** What Spark's DESCRIBE DETAIL gives, and the version. */
export interface TableDetail {
  readonly format: 'delta';
  readonly id: string;
  readonly name: string | undefined;
  readonly description: string | undefined;
  readonly location: string;
  readonly version: number;
  readonly createdAt: Date | undefined;
  readonly lastModified: Date;
  readonly partitionColumns: readonly string[];
  readonly clusteringColumns: readonly string[];
  readonly numFiles: number;
  readonly sizeInBytes: number;
  readonly properties: Readonly<Record<string, string>>;
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly tableFeatures: readonly string[];
}

export function detailOf(snapshot: Snapshot): TableDetail {
  const { metadata, protocol } = snapshot;
  return {
    format: 'delta',
    id: snapshot.id,
    name: metadata.name,
    description: metadata.description,
    location: snapshot.table.location,
    version: snapshot.version,
    createdAt: metadata.createdTime === undefined ? undefined : new Date(metadata.createdTime),
    lastModified: snapshot.timestamp,
    partitionColumns: snapshot.partitionColumns,
    clusteringColumns: clusteringColumnsOf(snapshot),
    numFiles: snapshot.numFiles,
    sizeInBytes: snapshot.sizeInBytes,
    properties: Object.fromEntries(snapshot.properties),
    minReaderVersion: protocol.minReaderVersion,
    minWriterVersion: protocol.minWriterVersion,
    tableFeatures: featuresOf(protocol),
  };
}

/** Clustering is a hint to writers, so a configuration that cannot be understood is left out. */
function clusteringColumnsOf({ domains, fields }: Snapshot): string[] {
  try {
    const { clusteringColumns = [] } = JSON.parse(domains.get('delta.clustering')?.configuration ?? '{}') as {
      clusteringColumns?: (string | string[] | { physicalName: string[] })[];
    };
    return clusteringColumns.map((column) => {
      const path =
        typeof column === 'object' && 'physicalName' in column ? column.physicalName : [column].flat();
      return logicalPath(fields, path).join('.');
    });
  } catch {
    return [];
  }
}

function logicalPath(fields: readonly Field[], [first, ...rest]: readonly string[]): string[] {
  if (first === undefined) return [];
  const field = fields.find((candidate) => physicalNameOf(candidate) === first);
  return [field?.name ?? first, ...logicalPath(field?.type.kind === 'struct' ? field.type.fields : [], rest)];
}
