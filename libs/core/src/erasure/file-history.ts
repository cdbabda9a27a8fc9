import type { RemoveAction } from '../log/actions.js';
import { readCommits } from '../log/history.js';
import { inCommitTimestampsFrom, Timeline } from '../log/timeline.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { resolveLogPath } from '../storage/location.js';
import { type LogTrace, LogTraces } from './log-traces.js';
import type { SubjectTest } from './subject.js';
import type { VersionRange } from './version-ranges.js';

/** What a log says of one data file or change file. */
export interface NamedFile {
  /** The versions that read it. */
  readonly versions: VersionRange[];
  /** The subject is its partition, so every row is the subject's. */
  inPartition: boolean;
}

export interface FileHistory {
  /** By URL. */
  readonly files: ReadonlyMap<string, NamedFile>;
  readonly traces: readonly LogTrace[];
}

/** Reads all that is left of the log, up to the snapshot. */
export async function readFileHistory(
  snapshot: Snapshot,
  test: SubjectTest,
  values: readonly string[],
  signal: AbortSignal | undefined,
): Promise<FileHistory> {
  const { table } = snapshot;
  const log = await table.log();
  const listing = await log.list(0, snapshot.version);
  const timeline = new Timeline(log, listing, async () => inCommitTimestampsFrom(snapshot));
  const traces = new LogTraces(test, values);
  const files = new Map<string, NamedFile>();
  const liveSince = new Map<string, number>();
  const quoting = new Set<string>();
  const name = (url: string, { partitionValues }: Pick<RemoveAction, 'partitionValues'>): void => {
    const file = files.get(url) ?? { versions: [], inPartition: false };
    file.inPartition ||= partitionValues !== undefined && test.inPartition(partitionValues);
    files.set(url, file);
  };
  const end = (url: string, to: number): void => {
    const from = liveSince.get(url);
    if (from !== undefined) files.get(url)?.versions.push({ from, to });
    liveSince.delete(url);
    quoting.delete(url);
  };

  const oldest = await table.snapshot({ version: listing.oldestVersion });
  for (const file of oldest.files()) {
    name(file.url, file);
    liveSince.set(file.url, oldest.version);
    if (traces.isInFile(file)) quoting.add(file.url);
  }
  for (const file of [...oldest.tombstones(), ...snapshot.tombstones()]) name(file.url, file);

  const checkpoints = new Set(listing.checkpoints.map(({ version }) => version));
  const times = new Map<number, Date>();
  if (checkpoints.has(oldest.version) && traces.isInState(oldest)) traces.note('CHECKPOINT', oldest.version);
  // Once a checkpoint is free of the subject, only a commit can bring it back.
  let mayLinger = !traces.isEmpty;
  for await (const { version, timestamp, actions } of readCommits(log, timeline, timeline.commits)) {
    signal?.throwIfAborted();
    // Removals first: a file that gets a new deletion vector is removed and added by one commit.
    for (const action of [...actions.filter(({ add }) => !add), ...actions.filter(({ add }) => add)]) {
      const quotes = traces.noteAction(version, action);
      mayLinger ||= quotes && !action.commitInfo;
      const file = action.add ?? action.remove ?? action.cdc;
      if (!file) continue;
      const url = resolveLogPath(table.location, file.path);
      name(url, file);
      if (action.cdc || version <= oldest.version) continue;
      end(url, version - 1);
      if (action.add) liveSince.set(url, version);
      if (action.add && quotes) quoting.add(url);
    }
    if (!checkpoints.has(version)) continue;
    times.set(version, timestamp);
    if (version <= oldest.version) continue;
    mayLinger = quoting.size > 0 || (mayLinger && traces.isInState(await table.snapshot({ version })));
    if (mayLinger) traces.note('CHECKPOINT', version);
  }
  for (const url of liveSince.keys()) end(url, snapshot.version);
  return { files, traces: traces.list(times) };
}
