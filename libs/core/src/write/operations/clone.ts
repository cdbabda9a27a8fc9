import type { DeltaTable } from '../../delta-table.js';
import type { DeletionVectorDescriptor } from '../../log/actions.js';
import { vectorUrl } from '../../log/vector-location.js';
import { assertWritable } from '../../protocol/features.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { definitionOf } from '../definition/definition.js';
import type { Properties } from '../definition/table-properties.js';
import { withProperties } from '../alter/property-changes.js';
import { transactCreation } from '../transaction/transact.js';
import type { CommitOptions } from '../transaction/write-options.js';
import { assertEmpty } from './create-table.js';

/** These speak of the source's own log. */
const OF_THE_SOURCE = /^delta\.(inCommitTimestampEnablement|requireCheckpointProtection)/i;

export interface CloneOptions extends CommitOptions {
  /** Set on top of the source's. */
  readonly properties?: Properties | undefined;
}

/** A new table whose first version names the source's files where they lie. */
export function cloneTable(source: Snapshot, table: DeltaTable, options: CloneOptions): Promise<void> {
  return transactCreation(table, options, async (tx) => {
    assertWritable(source, { newRows: false });
    const { id, createdTime } = tx.definition.metadata;
    const configuration = Object.fromEntries(
      [...source.properties].filter(([key]) => !OF_THE_SOURCE.test(key)),
    );
    const metadata = { ...source.metadata, name: undefined, id, createdTime, configuration };
    const copy = definitionOf(source.protocol, metadata, source.domains);
    tx.definition = options.properties ? withProperties(copy, options.properties) : copy;
    await assertEmpty(table);
    for (const file of source.files()) {
      const deletionVector = file.deletionVector && absolute(source.table.location, file.deletionVector);
      tx.add({ ...file, path: file.url, deletionVector, defaultRowCommitVersion: undefined });
    }
    return {
      operation: 'CLONE',
      parameters: { source: source.table.location, sourceVersion: String(source.version), isShallow: 'true' },
      metrics: { sourceNumOfFiles: source.numFiles, sourceTableSize: source.sizeInBytes, numCopiedFiles: 0 },
    };
  });
}

function absolute(tableUrl: string, vector: DeletionVectorDescriptor): DeletionVectorDescriptor {
  const url = vectorUrl(tableUrl, vector);
  return url === undefined ? vector : { ...vector, storageType: 'p', pathOrInlineDv: url };
}
