import { setTimeout as pause } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { CommitTime } from '#lib/core';
import { noHistory } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import { BucketTables } from './bucket-tables.js';
import { CheckpointMarks, type Mark, type MarkKey, type StoredMark } from './checkpoint-marks.js';
import { checkpointKey, commitKey, emptyKey, HINT, LOG_FOLDER, type LogKey, paddedKey } from './keys.js';
import { ignoreUnavailable, isUnavailable, viewEnded } from './snapshots.js';
import { type Reading, VirtualCommits } from './virtual-commits.js';
import {
  emptyPartOf,
  HINT_BYTES,
  type LogObject,
  type ObjectInfo,
  PADDED_BYTES,
  unavailableCommitOf,
} from './virtual-log.js';

/** How many commits may follow the newest checkpoint: for an engine that has the table open, and one that opens it. */
const MOST_FOLLOWED = 100;
const MOST_REPLAYED = 10;
/** Spark reads a commit as far as its listed size, in one task up to this. */
const ONE_TASK_BYTES = 4 * 2 ** 20;
const COMMITS_PER_PAGE = 600;
/** The longest that an engine is taken to pause between two parts of one log. */
const REPLAY_PAUSE_MS = 5000;

export interface FoundInLog {
  readonly table: ServedTable;
  readonly object: LogObject;
}

/** What a listing needs of a commit that engines replay. */
interface Replayed {
  readonly size: number;
  readonly onlyAppends: boolean;
}

const markKeyOf = ({ servable }: Reading): MarkKey => ({
  tableId: servable.securable.id,
  principalId: servable.subject.id,
});
const viewOf = ({ history }: ServedTable): string => history!.shape + history!.view;

/**
 * A table's `_delta_log`. Every version up to the reader's mark has a checkpoint, made only when it is read, so no
 * version needs the files of another. The commits after the mark have none, so whoever follows them pays only for
 * what they hold. A view, or a table under `_versions`, lists one version.
 */
@Injectable()
export class LogFolder {
  private readonly replayed = new LRUCache<string, Replayed>({
    max: 100_000,
    ttl: 600_000,
    updateAgeOnGet: true,
  });
  private readonly times = new LRUCache<string, CommitTime[]>({ max: 500, ttl: 10_000 });

  constructor(
    private readonly tables: BucketTables,
    private readonly commits: VirtualCommits,
    private readonly marks: CheckpointMarks,
  ) {}

  /** An engine asks for it when it opens the table. `top` is the latest version, or that of the folder. */
  async hint(reading: Reading, top: ServedTable): Promise<FoundInLog | undefined> {
    const { caller, root, servable } = reading;
    const hintOf = async (table: ServedTable, isPadded = false): Promise<FoundInLog> => {
      const { hint, paddedHint } = await this.tables.logOf(caller, root, servable, table);
      return { table, object: isPadded ? paddedHint : hint };
    };
    if (!top.history || root.version !== undefined) return hintOf(top);

    const known = await this.marks.get(markKeyOf(reading));
    let mark = await this.nextMark(reading, top, known, true);
    if (mark.version < top.version) {
      if (mark !== known) await this.marks.set(markKeyOf(reading), mark);
      if (mark.version < 0) return undefined;
      const table = await this.tables.openIfReadable(caller, servable, mark.version);
      const earlier = await (table && hintOf(table, mark.size === null))?.catch(ignoreUnavailable);
      if (earlier) return earlier;
      mark = { ...mark, version: top.version };
    }
    const { checkpoint, hint } = await this.tables.logOf(caller, root, servable, top);
    if (mark !== known || mark.size !== checkpoint.size)
      await this.marks.set(markKeyOf(reading), { ...mark, size: checkpoint.size });
    return { table: top, object: hint };
  }

  /** Also what no listing names any longer, for a query that began earlier. */
  async find(reading: Reading, key: LogKey): Promise<FoundInLog | undefined> {
    if (!(await this.tables.hasReached(reading.servable, key.version))) return undefined;
    const found = await (key.kind === 'commit'
      ? this.commit(reading, key.version)
      : this.checkpoint(reading, key));
    if (found && (await this.mixesViews(reading, key, found.table)))
      throw viewEnded(
        reading.servable,
        'What the reader may see of the table has changed since its log was listed',
      );
    return found;
  }

  /** The next listing has a checkpoint at the latest version. */
  startAnew(reading: Reading): Promise<void> {
    return this.marks.clear(markKeyOf(reading));
  }

  /** In order, from the key `from` on or a little earlier. */
  async list(
    reading: Reading,
    top: ServedTable,
    from: string,
  ): Promise<AsyncIterable<ObjectInfo> | ObjectInfo[]> {
    const { caller, root, servable } = reading;
    if (!top.history || root.version !== undefined) {
      const { checkpoint } = await this.tables.logOf(caller, root, servable, top);
      const sizes = [
        [checkpoint.key, checkpoint.size],
        [commitKey(top.version), PADDED_BYTES],
        [HINT, HINT_BYTES],
      ] as const;
      return sizes.map(([key, size]) => ({ key, size, modifiedAt: top.timestamp, etag: checkpoint.etag }));
    }
    const known = await this.marks.get(markKeyOf(reading));
    const mark = await this.nextMark(reading, top, known, false);
    if (mark !== known) await this.marks.set(markKeyOf(reading), mark);
    if (mark.version < top.version) await this.marks.noteReplay(markKeyOf(reading), mark.view);
    return this.entries(reading, top, mark, from.slice(LOG_FOLDER.length));
  }

  private async *entries(
    reading: Reading,
    top: ServedTable,
    mark: Mark,
    from: string,
  ): AsyncIterable<ObjectInfo> {
    // delta-kernel-rs lists from a bare version, and learns of a new view only through a newer checkpoint.
    const newest = mark.changedAt === top.version && /^\d{20}$/.test(from) ? top.version : mark.version;
    const { size: emptySize } = await emptyPartOf(0, top.timestamp);
    const etag = top.history!.view;
    const first = from > ':' ? Infinity : Number(/^\d{0,20}/.exec(from)![0].padEnd(20, '0'));
    for await (const { version, timestamp: modifiedAt } of this.versions(top, first)) {
      if (version === mark.version && mark.size !== null)
        yield { key: checkpointKey(version), size: mark.size, modifiedAt, etag };
      else if (version <= newest) {
        yield { key: paddedKey(version), size: PADDED_BYTES, modifiedAt, etag };
        yield { key: emptyKey(version), size: emptySize, modifiedAt, etag };
      }
      const size = version <= newest ? undefined : (await this.replay(reading, top, version))?.size;
      yield { key: commitKey(version), size: size ?? PADDED_BYTES, modifiedAt, etag };
    }
    if (mark.version >= 0) yield { key: HINT, size: HINT_BYTES, modifiedAt: top.timestamp, etag };
  }

  private async *versions(top: ServedTable, first: number): AsyncIterable<CommitTime> {
    for (let next = first; next <= top.version;) {
      const page = (await this.timesFrom(top, next)).filter(({ version }) => version <= top.version);
      // A log may end in a checkpoint without its commit.
      if (page.length === 0) return yield top;
      yield* page;
      next = page.at(-1)!.version + 1;
    }
  }

  private async timesFrom(top: ServedTable, from: number): Promise<CommitTime[]> {
    const key = `${top.fingerprint} ${from}`;
    const known = this.times.get(key);
    if (known) return known;
    const page = await top.history!.times(from, COMMITS_PER_PAGE);
    this.times.set(key, page);
    return page;
  }

  /** Gives `known` itself where it stays. */
  private async nextMark(
    reading: Reading,
    top: ServedTable,
    known: StoredMark | undefined,
    isOpening: boolean,
  ): Promise<Mark> {
    const { version } = top;
    const moved: Mark = { view: viewOf(top), version, size: null, changedAt: null };
    if (!known) return moved;
    if (known.view !== moved.view) {
      // Until the mark moves, a query that is halfway through the old view's log is refused the rest.
      const wait = REPLAY_PAUSE_MS - (known.idleMs ?? Infinity);
      if (wait > 0) await pause(wait);
      // Spark keeps its snapshot until the checkpoint's version differs, or the size of a commit after it.
      const isHeld = known.version === version || known.changedAt === version;
      const stepsBack = isHeld && (await this.leadsUp(reading, top, version - 1));
      return { ...moved, version: stepsBack ? version - 1 : version, changedAt: version };
    }
    if (known.version === version) return known;
    if (known.version > version) return moved;
    // An engine may still hold the version of the change under the old view, and must not add commits to that.
    if (known.changedAt !== null && known.changedAt < version) return moved;
    const isNear = isOpening
      ? known.changedAt !== null || this.onlyAppendsSince(top, known.version)
      : version - known.version <= MOST_FOLLOWED;
    return isNear && (await this.leadsUp(reading, top, known.version))
      ? known
      : { ...moved, changedAt: known.changedAt };
  }

  /** As far as is known without counting a file. delta-rs asks for the hint whenever it polls. */
  private onlyAppendsSince(top: ServedTable, from: number): boolean {
    const length = top.version - from;
    const appends = (_: unknown, step: number): boolean =>
      this.replayed.get(`${viewOf(top)} ${top.version - step}`)?.onlyAppends ?? false;
    return length <= MOST_REPLAYED && Array.from({ length }, appends).every(Boolean);
  }

  /** Whether an engine gets from a checkpoint at this version to the latest. */
  private async leadsUp(reading: Reading, top: ServedTable, from: number): Promise<boolean> {
    if (from >= 0 && (await this.timesFrom(top, from))[0]?.version !== from) return false;
    for (let version = from + 1; version <= top.version; version++)
      if (!(await this.replay(reading, top, version))) return false;
    return true;
  }

  private async replay(reading: Reading, top: ServedTable, version: number): Promise<Replayed | undefined> {
    const key = `${viewOf(top)} ${version}`;
    const known = this.replayed.get(key);
    if (known) return known;
    const commit = await this.commits.at(reading, version);
    if (!commit?.follows) return undefined;
    // The listed size follows the view, and has room for the same commit under another.
    const bound = ONE_TASK_BYTES - Number.parseInt(top.history!.view.slice(0, 5), 16);
    const replayed = { size: Math.max(bound, commit.object.size), onlyAppends: commit.onlyAppends };
    this.replayed.set(key, replayed);
    return replayed;
  }

  /**
   * Whether an engine may join this to a part of the log that it read under the view before. One view's removes do
   * not match another's names, so it would read deleted rows as the latest.
   */
  private async mixesViews(
    reading: Reading,
    { kind, version }: LogKey,
    table: ServedTable,
  ): Promise<boolean> {
    const { caller, root, servable } = reading;
    if (!table.history || root.version !== undefined) return false;
    const mark = await this.marks.get(markKeyOf(reading));
    if (!mark) return false;
    if (mark.view === viewOf(table)) {
      const isReplayed = kind === 'commit' && version > mark.version;
      return isReplayed && !(await this.marks.noteReplay(markKeyOf(reading), mark.view));
    }
    const isJoined =
      kind === 'commit' ? version > mark.version : await this.tables.hasReached(servable, version + 1);
    if (!isJoined) return false;
    if (mark.view.startsWith(table.history.shape)) return true;
    // Another schema has other names under the same policies.
    const listed = await this.tables.openIfReadable(
      caller,
      servable,
      mark.changedAt ?? mark.version,
      table.now,
    );
    return listed !== undefined && viewOf(listed) !== mark.view;
  }

  private async checkpoint(reading: Reading, { kind, version }: LogKey): Promise<FoundInLog> {
    const { caller, root, servable } = reading;
    try {
      const table = await this.tables.openAt(caller, servable, version);
      if (kind === 'empty') return { table, object: await emptyPartOf(version, table.timestamp) };
      const log = await this.tables.logOf(caller, root, servable, table);
      return { table, object: kind === 'padded' ? log.padded() : log.checkpoint };
    } catch (error) {
      if (isUnavailable(error)) await this.giveUp(reading, version);
      throw error;
    }
  }

  private async commit(reading: Reading, version: number): Promise<FoundInLog | undefined> {
    const { caller, root, servable } = reading;
    if (servable.kind === 'view') throw noHistory(servable.securable);
    const commit = await this.commits.at(reading, version);
    if (commit) return commit;
    await this.giveUp(reading, version - 1);
    const table = await this.tables.open(caller, await this.tables.admit(caller, root), root.version);
    const [time] = await this.timesFrom(table, version);
    if (time?.version !== version) return undefined;
    return { table, object: unavailableCommitOf(table, table.history!.id, version, time.timestamp) };
  }

  /** Where the way to the latest version leads through this one, which can no longer be read. */
  private async giveUp(reading: Reading, version: number): Promise<void> {
    const mark = await this.marks.get(markKeyOf(reading));
    if (mark && mark.version <= version) await this.startAnew(reading);
  }
}
