import { messageOf } from '#lib/errors';
import { checkActions } from '../log/action-fields.js';
import { damagedLogFile } from '../log/damage.js';
import { indexColumns } from '../snapshot/columns/file-batch.js';
import type { ChangeCollector } from '../snapshot/log-changes.js';
import { CheckpointFiles } from './checkpoint-files.js';
import { recordReader } from './parquet/records.js';
import { type RowGroup, rowGroupsOf } from './parquet/row-groups.js';

const OTHER_ACTIONS = new Set([
  'protocol',
  'metaData',
  'txn',
  'domainMetadata',
  'sidecar',
  'checkpointMetadata',
]);

/** Reads a checkpoint, a part of one or a sidecar. */
export function readParquetCheckpoint(
  bytes: Uint8Array,
  url: string,
  tableUrl: string,
  collector: ChangeCollector,
): void {
  try {
    for (const group of rowGroupsOf(bytes)) readRowGroup(group, tableUrl, collector);
  } catch (error) {
    throw damagedLogFile(url, `it cannot be read as a Parquet checkpoint (${messageOf(error)})`, error);
  }
}

function readRowGroup(group: RowGroup, tableUrl: string, collector: ChangeCollector): void {
  let knownColumns = 0;
  for (const node of group.root.children) {
    const { name } = node.element;
    if (name === 'add' || name === 'remove') {
      const columns = new CheckpointFiles(group, node).read();
      if (columns)
        collector.changes[name === 'add' ? 'adds' : 'removes'].push(indexColumns(columns, tableUrl));
    } else if (OTHER_ACTIONS.has(name)) {
      let read: ((row: number) => unknown) | undefined;
      for (const row of group.rowsWith(node)) {
        read ??= recordReader(group, node);
        for (const action of checkActions({ [name]: read(row) })) collector.take(action);
      }
    } else {
      continue;
    }
    knownColumns++;
  }
  if (knownColumns === 0) throw new Error('it holds no actions');
}
