import type { Field } from '#lib/expr';
import type { CommitInfo } from '../../log/actions.js';
import type { Snapshot } from '../../snapshot/snapshot.js';

export interface CommitOptions {
  /** Added to the commit's `commitInfo`, such as `userName`, `userMetadata` or `lineage`. */
  readonly commitInfo?: CommitInfo | undefined;
  /** Recorded instead of the operation's own parameters, which hold the text of its conditions. */
  readonly operationParameters?: Readonly<Record<string, string>> | undefined;
  /** Called before each attempt to commit, with the table as it would then be. Throwing abandons the write. */
  readonly beforeCommit?:
    | ((next: { fields: readonly Field[]; properties: ReadonlyMap<string, string> }) => void | Promise<void>)
    | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Tells the lakehouse's journal what the commit is for. */
  readonly requestId?: string | undefined;
}

export interface WriteOptions extends CommitOptions {
  /** The version to work from, by default the latest. The commits after it are checked for conflicts. */
  readonly snapshot?: Snapshot | undefined;
  /** Makes the write idempotent: it is skipped if the table has recorded this version, or a later one. */
  readonly txn?: { readonly appId: string; readonly version: bigint | number } | undefined;
  /** Folders outside the table from which its log may name files, as a shallow clone's does. */
  readonly outsideRoots?: readonly string[] | undefined;
  /** Words a failure after the commit, which is only a warning. Default: its message, which may name files. */
  readonly describeFailure?: ((error: unknown) => string) | undefined;
}

export interface WriteResult {
  /** The new version, or the one that was read where there was nothing to commit. */
  readonly version: number;
  readonly committed: boolean;
  /** The rows inserted, updated and deleted. */
  readonly rowCount: number;
  /** Under Spark's names, as in the commit's `operationMetrics`. */
  readonly metrics: Readonly<Record<string, number>>;
  readonly warnings: readonly string[];
}

/** What an operation says of itself. */
export interface Summary {
  readonly operation: string;
  readonly parameters: Readonly<Record<string, string>>;
  readonly metrics?: Readonly<Record<string, number>>;
  readonly rowCount?: number;
  readonly warnings?: readonly string[];
}
