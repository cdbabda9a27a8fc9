import type { Snapshot } from '../snapshot/snapshot.js';
import { soundSettingsOf } from './settings.js';

/** How many `txn` actions a reader still finds that the next checkpoint would leave out. */
export async function countExpiredTransactions(snapshot: Snapshot, now: Date): Promise<number> {
  const from = now.getTime() - soundSettingsOf(snapshot).transactions.millis;
  const countIn = ({ transactions }: Snapshot): number =>
    [...transactions.values()].filter(({ lastUpdated = Infinity }) => lastUpdated < from).length;
  const { table } = snapshot;
  // A cached snapshot goes on holding what a checkpoint has dropped.
  return countIn(snapshot) === 0 ? 0 : countIn(await table.lakehouse.snapshots.uncached(table));
}
