import { mapInParallel } from '../engine/slots.js';
import { readActions } from '../log/history.js';
import { commitUrl } from '../log/log-files.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { isWithin } from '../storage/location.js';
import { readAhead } from '../storage/read-ahead.js';
import { urlsNamedBy } from './needed-files.js';
import { listTableFiles } from './table-files.js';

const COMMITS_AT_ONCE = 8;
const LOOKUPS_AT_ONCE = 16;

/**
 * The oldest version from which on every one has its log and its files. Undefined where even the latest lacks
 * a file. Outside the table, it looks only into `outsideRoots`.
 */
export async function oldestReadableVersion(
  snapshot: Snapshot,
  outsideRoots: readonly string[] = [],
): Promise<number | undefined> {
  const { table, version: latest } = snapshot;
  const log = await table.log();
  const roots = [table.location, ...outsideRoots];
  const present = new Set((await listTableFiles(snapshot)).map(({ url }) => url));
  const lacksAny = async (urls: readonly string[]): Promise<boolean> => {
    let lacks = false;
    const unlisted = urls.filter((url) => !present.has(url) && roots.some((root) => isWithin(url, root)));
    await mapInParallel(unlisted, LOOKUPS_AT_ONCE, async (url) => {
      if (!lacks && !(await (await table.lakehouse.storageFor(url)).head(url))) lacks = true;
    });
    return lacks;
  };
  if (await lacksAny([...snapshot.files()].flatMap((file) => urlsNamedBy(table.location, file))))
    return undefined;

  const { oldestVersion } = await log.list(0, latest);
  const versions = Array.from({ length: latest - oldestVersion }, (_, index) => latest - index);
  const removals = readAhead(versions, COMMITS_AT_ONCE, async (version) => {
    const actions = await readActions(log, commitUrl(table.location, version));
    return {
      version,
      urls: actions.flatMap(({ remove }) => (remove ? urlsNamedBy(table.location, remove) : [])),
    };
  });
  // The version before a commit needs what that commit removes.
  for await (const { version, urls } of removals) if (await lacksAny(urls)) return version;
  return oldestVersion;
}
