import { randomUUID } from 'node:crypto';
import { hasCode, WeirError } from '#lib/errors';
import type { DeltaTable } from '../delta-table.js';
import { serializeActions } from '../log/action-json.js';
import type { Action, CommitInfo } from '../log/actions.js';
import { commitUrl } from '../log/log-files.js';
import { displayUrl } from '../storage/location.js';

export interface CommitOptions {
  /** Added to the commit's `commitInfo`, such as `userName`, `userMetadata` or `lineage`. */
  readonly commitInfo?: CommitInfo | undefined;
}

/** The commit may have landed, or may still, so its data files must stay. */
export class UnknownOutcome extends WeirError {
  constructor(url: string, cause: unknown) {
    const reason = cause instanceof WeirError ? ` (${cause.problem})` : '';
    super('STORAGE_UNAVAILABLE', `It is not known whether ${displayUrl(url)} was written${reason}`, {
      suggestion: "Look at the table's history before you write again.",
      cause,
    });
  }
}

/** `txnId` makes the commit's bytes unique, which is how a writer recognises its own. */
export function commitInfoOf(
  operation: string,
  details: CommitInfo,
  { commitInfo }: CommitOptions,
): CommitInfo {
  return {
    ...commitInfo,
    timestamp: Date.now(),
    operation,
    ...details,
    engineInfo: 'Weir',
    txnId: randomUUID(),
  };
}

/** False where another writer took the version. */
export async function tryCommit(
  table: DeltaTable,
  version: number,
  actions: readonly Action[],
): Promise<boolean> {
  const storage = await table.storage();
  const url = commitUrl(table.location, version);
  const bytes = serializeActions(actions);
  let failure: unknown;
  try {
    if (await storage.putIfAbsent(url, bytes)) return true;
  } catch (error) {
    failure = error;
  }
  // A request whose answer was lost may have landed, and its repetition is then told that the file exists.
  try {
    return Buffer.compare(await storage.read(url), bytes) === 0;
  } catch (error) {
    if (hasCode(failure, 'STORAGE_DENIED') && hasCode(error, 'PATH_NOT_FOUND')) throw failure;
    throw new UnknownOutcome(url, failure ?? error);
  }
}
