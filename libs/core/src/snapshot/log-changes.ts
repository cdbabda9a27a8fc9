import type {
  Action,
  AddAction,
  DomainMetadataAction,
  MetadataAction,
  ProtocolAction,
  RemoveAction,
  SidecarAction,
  TransactionAction,
} from '../log/actions.js';
import { resolveLogPath } from '../storage/location.js';
import { vectorId } from './columns/batch-reader.js';
import { batchOf, type FileBatch } from './columns/file-batch.js';

/** The net effect of one checkpoint file, or of a run of commits. Plain data, like FileBatch. */
export interface LogChanges {
  readonly adds: FileBatch[];
  readonly removes: FileBatch[];
  /** Files that were added and removed again. They still replace whatever had their path before. */
  readonly passing: FileBatch[];
  readonly transactions: TransactionAction[];
  readonly domains: DomainMetadataAction[];
  readonly sidecars: SidecarAction[];
  protocol?: ProtocolAction;
  metadata?: MetadataAction;
  checkpointVersion?: number;
  /** Of the last commit. */
  inCommitTimestamp?: number;
}

/** Reconciles actions in the order of the log. */
export class ChangeCollector {
  readonly changes: LogChanges = {
    adds: [],
    removes: [],
    passing: [],
    transactions: [],
    domains: [],
    sidecars: [],
  };
  private readonly added = new Map<string, AddAction | undefined>();
  private readonly removed = new Map<string, RemoveAction>();

  constructor(readonly tableUrl: string) {}

  take(action: Action): void {
    const { changes } = this;
    if (action.add) this.added.set(resolveLogPath(this.tableUrl, action.add.path), action.add);
    else if (action.remove) this.remove(action.remove);
    else if (action.protocol) changes.protocol = action.protocol;
    else if (action.metaData) changes.metadata = action.metaData;
    else if (action.txn) changes.transactions.push(action.txn);
    else if (action.domainMetadata) changes.domains.push(action.domainMetadata);
    else if (action.sidecar) changes.sidecars.push(action.sidecar);
    else if (action.checkpointMetadata) changes.checkpointVersion = action.checkpointMetadata.version;
    else if (typeof action.commitInfo?.inCommitTimestamp === 'number') {
      changes.inCommitTimestamp = action.commitInfo.inCommitTimestamp;
    }
  }

  finish(): LogChanges {
    const { changes, tableUrl } = this;
    const live: AddAction[] = [];
    const passing: RemoveAction[] = [];
    for (const [url, add] of this.added) {
      if (add) live.push(add);
      else passing.push({ path: url, dataChange: false });
    }
    if (live.length > 0) changes.adds.push(batchOf(live, tableUrl));
    if (passing.length > 0) changes.passing.push(batchOf(passing, tableUrl));
    if (this.removed.size > 0) changes.removes.push(batchOf([...this.removed.values()], tableUrl));
    return changes;
  }

  private remove(remove: RemoveAction): void {
    const url = resolveLogPath(this.tableUrl, remove.path);
    const vector = vectorId(remove.deletionVector);
    const add = this.added.get(url);
    if (add && vectorId(add.deletionVector) === vector) this.added.set(url, undefined);
    this.removed.set(`${url} ${vector}`, remove);
  }
}
