import { Injectable } from '@nestjs/common';
import type { CommitTime } from '#lib/core';
import { noHistory } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import { BucketTables } from './bucket-tables.js';
import { CommitTimes } from './commit-times.js';
import { CHANGED_SINCE_LISTING, FOLLOWED_BYTES, FollowedCommits, type Newest } from './followed-commits.js';
import { checkpointKey, commitKey, emptyKey, HINT, LOG_FOLDER, type LogKey, paddedKey } from './keys.js';
import { isUnavailable, viewEnded } from './snapshots.js';
import { StaleSessions } from './stale-sessions.js';
import { type Reading, VirtualCommits } from './virtual-commits.js';
import {
  detourOf,
  emptyPartOf,
  fencedOf,
  HINT_BYTES,
  type LogObject,
  type ObjectInfo,
  PADDED_BYTES,
  unavailableCommitOf,
} from './virtual-log.js';
import { ownIdOf } from './virtual-logs.js';

/** delta-kernel-rs lists from a bare version. It refuses the detour, a checkpoint that has no commit. */
const KERNEL_START = /^\d{20}$/;

export interface FoundInLog {
  readonly table: ServedTable;
  readonly object: LogObject;
}

/**
 * A table's `_delta_log`. Every version up to the newest checkpoint has one too, made only when it is read, so time
 * travel needs no other file of the log. A view, or a table under `_versions`, lists one version.
 */
@Injectable()
export class LogFolder {
  constructor(
    private readonly tables: BucketTables,
    private readonly commits: VirtualCommits,
    private readonly times: CommitTimes,
    private readonly followed: FollowedCommits,
    private readonly sessions: StaleSessions,
  ) {}

  /** An engine asks for it when it opens the table. `top` is the latest version, or that of the folder. */
  async hint(reading: Reading, top: ServedTable): Promise<FoundInLog> {
    const { caller, root, servable } = reading;
    const table = await this.followed.toOpen(reading, top);
    const { hint } = await this.tables.logOf(caller, root, servable, table);
    this.sessions.noteOpening(reading, top);
    return { table, object: hint };
  }

  /** Also what no listing names any longer, for a query that began earlier. */
  async find(reading: Reading, key: LogKey): Promise<FoundInLog | undefined> {
    if (!(await this.tables.hasReached(reading.servable, key.version))) return this.detour(reading, key);
    return key.kind === 'commit' ? this.commit(reading, key.version) : this.checkpoint(reading, key);
  }

  /** In order, from the key `from` on or a little earlier. */
  async list(reading: Reading, top: ServedTable, from: string): Promise<AsyncIterable<ObjectInfo>> {
    const start = from.slice(LOG_FOLDER.length);
    const isSingle = !top.history || reading.root.version !== undefined;
    const newest = await (isSingle
      ? this.followed.atLatest(reading, top)
      : this.followed.toFollow(reading, top));
    const hasDetour = await this.sessions.needsDetour(
      reading,
      top,
      !KERNEL_START.test(start) && newest.isStale === true,
    );
    const first = start > ':' ? Infinity : Number(/^\d{0,20}/.exec(start)![0].padEnd(20, '0'));
    return entriesOf(top, isSingle ? [top] : this.times.from(top, first), newest, hasDetour);
  }

  private async checkpoint(reading: Reading, { kind, version }: LogKey): Promise<FoundInLog> {
    const { caller, root, servable } = reading;
    try {
      const table = await this.tables.openAt(caller, servable, version);
      if (kind === 'empty') return { table, object: await emptyPartOf(version, table.timestamp) };
      const log = await this.tables.logOf(caller, root, servable, table);
      if ((await this.followed.fencesCheckpoint(reading, table)) && kind === 'checkpoint')
        throw viewEnded(servable, CHANGED_SINCE_LISTING);
      return { table, object: kind === 'padded' ? log.padded() : log.checkpoint };
    } catch (error) {
      if (isUnavailable(error)) await this.followed.giveUp(reading, version);
      throw error;
    }
  }

  private async commit(reading: Reading, version: number): Promise<FoundInLog | undefined> {
    const { caller, root, servable } = reading;
    if (servable.kind === 'view') throw noHistory(servable.securable);
    const commit = await this.commits.at(reading, version);
    if (commit) {
      const isFenced = await this.followed.fencesCommit(reading, commit.table);
      return isFenced ? { ...commit, object: fencedOf(commit.object) } : commit;
    }
    await this.followed.giveUp(reading, version - 1);
    const table = await this.tables.open(caller, servable, root.version);
    const time = await this.times.of(table, version);
    return time && { table, object: unavailableCommitOf(table, ownIdOf(table), version, time) };
  }

  /** It has the names of the next version's checkpoint, so a session that still holds it then reads that. */
  private async detour(reading: Reading, { kind, version }: LogKey): Promise<FoundInLog | undefined> {
    if (kind !== 'padded' && kind !== 'empty') return undefined;
    const table = await this.tables.open(reading.caller, reading.servable);
    if (version <= table.version) return this.checkpoint(reading, { kind, version });
    if (version > table.version + 1) return undefined;
    await this.sessions.endDetour(reading);
    const object =
      kind === 'padded' ? detourOf(table, ownIdOf(table)) : emptyPartOf(version, table.timestamp);
    return { table, object: await object };
  }
}

async function* entriesOf(
  top: ServedTable,
  versions: Iterable<CommitTime> | AsyncIterable<CommitTime>,
  newest: Newest,
  hasDetour: boolean,
): AsyncIterable<ObjectInfo> {
  const { size: emptySize } = await emptyPartOf(0, top.timestamp);
  const etag = top.history?.view ?? top.view;
  const padded = (version: number, modifiedAt: Date): ObjectInfo[] => [
    { key: paddedKey(version), size: PADDED_BYTES, modifiedAt, etag },
    { key: emptyKey(version), size: emptySize, modifiedAt, etag },
  ];
  for await (const { version, timestamp: modifiedAt } of versions) {
    const isFollowed = version > newest.version;
    if (version === newest.version)
      yield { key: checkpointKey(version), size: newest.size, modifiedAt, etag };
    else if (!isFollowed) yield* padded(version, modifiedAt);
    yield { key: commitKey(version), size: isFollowed ? FOLLOWED_BYTES : PADDED_BYTES, modifiedAt, etag };
  }
  if (hasDetour) yield* padded(top.version + 1, top.timestamp);
  yield { key: HINT, size: HINT_BYTES, modifiedAt: top.timestamp, etag };
}
