import { TRUE } from '#lib/expr';
import type { DeltaTable, TableVersion } from '../../delta-table.js';
import { mapInParallel } from '../../engine/slots.js';
import { vectorUrl } from '../../log/vector-location.js';
import { assertWritable, protocolFor } from '../../protocol/features.js';
import { vectorId } from '../../snapshot/columns/batch-reader.js';
import type { DataFile } from '../../snapshot/data-file.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { CLUSTERING_DOMAIN } from '../definition/clustering.js';
import { lastColumnId, MAX_COLUMN_ID } from '../definition/column-mapping.js';
import { type Definition, definitionOf } from '../definition/definition.js';
import { putProperty } from '../definition/table-properties.js';
import { tableFilesOf } from '../rewriting/file-scan.js';
import { transact } from '../transaction/transact.js';
import type { WriteOptions, WriteResult } from '../transaction/write-options.js';

const LOOKUPS_AT_ONCE = 16;

const identityOf = ({ url, deletionVector }: DataFile): string => `${url} ${vectorId(deletionVector)}`;
const sizeOf = (files: readonly DataFile[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** A new version with the files, schema and properties of an earlier one. The protocol is never lowered. */
export function restore(table: DeltaTable, to: TableVersion, options: WriteOptions): Promise<WriteResult> {
  return transact(table, { ...options, newRows: false }, async (tx) => {
    const target = await table.snapshot(to);
    const [current, wanted] = [tx.read(TRUE), [...target.files()]];
    const [isCurrent, isWanted] = [new Set(current.map(identityOf)), new Set(wanted.map(identityOf))];
    const restored = wanted.filter((file) => !isCurrent.has(identityOf(file)));
    const removed = current.filter((file) => !isWanted.has(identityOf(file)));
    tx.remove(removed);

    const tableFiles = await tableFilesOf(target, options.outsideRoots);
    await mapInParallel(restored, LOOKUPS_AT_ONCE, async ({ url, deletionVector }) => {
      const vector = deletionVector && vectorUrl(table.location, deletionVector);
      for (const needed of vector ? [url, vector] : [url]) await tableFiles.find(needed);
    });
    for (const file of restored) tx.add(file);
    tx.definition = restoredDefinition(tx.snapshot, target);
    return {
      operation: 'RESTORE',
      parameters: {
        version: String(target.version),
        ...('timestamp' in to && { timestamp: to.timestamp.toISOString() }),
      },
      metrics: {
        numRestoredFiles: restored.length,
        restoredFilesSize: sizeOf(restored),
        numRemovedFiles: removed.length,
        removedFilesSize: sizeOf(removed),
        numOfFilesAfterRestore: wanted.length,
        tableSizeAfterRestore: sizeOf(wanted),
      },
    };
  });
}

function restoredDefinition(current: Snapshot, target: Snapshot): Definition {
  const properties = new Map(target.properties);
  // The ids of columns that were added since must never be given again.
  const lastId = lastColumnId(current);
  if (lastId > lastColumnId(target)) putProperty(properties, MAX_COLUMN_ID, String(lastId));
  const domains = new Map(current.domains);
  const clustering = domains.get(CLUSTERING_DOMAIN);
  if (clustering) {
    const none = { ...clustering, configuration: '{"clusteringColumns":[]}' };
    domains.set(CLUSTERING_DOMAIN, target.domains.get(CLUSTERING_DOMAIN) ?? none);
  }
  // Another engine may have dropped a feature since, which the restored files need.
  const hasVectors = [...target.files()].some(({ deletionVector }) => deletionVector);
  const isWidened = target.metadata.schemaString.includes('"delta.typeChanges"');
  const needed = [...(hasVectors ? ['deletionVectors'] : []), ...(isWidened ? ['typeWidening'] : [])];
  const protocol = protocolFor(target.fields, properties, current.protocol, needed);
  const metadata = { ...target.metadata, id: current.id, configuration: Object.fromEntries(properties) };
  const definition = definitionOf(protocol, metadata, domains);
  assertWritable(definition, { newRows: false });
  return definition;
}
