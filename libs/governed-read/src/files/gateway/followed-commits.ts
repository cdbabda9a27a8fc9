import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { ServedTable } from '../served-table.js';
import { BucketTables } from './bucket-tables.js';
import { type Checkpoint, CheckpointMarks, type Mark } from './checkpoint-marks.js';
import { CommitTimes } from './commit-times.js';
import { ignoreUnavailable, viewEnded } from './snapshots.js';
import { type Reading, VirtualCommits } from './virtual-commits.js';

const MOST_FOLLOWED = 100;
/** For an engine that opens the table, a checkpoint is cheaper than more commits that nobody has read yet. */
const MOST_NEW_ON_OPENING = 10;
/** The listed size of a commit that follows the checkpoint. Spark reads as far as that, and in one task. */
export const FOLLOWED_BYTES = 4 * 2 ** 20;

export const CHANGED_SINCE_LISTING =
  'What the reader may see of the table has changed since its log was listed';

export type Newest = Checkpoint & Partial<Pick<Mark, 'isStale'>>;

const viewOf = ({ history, view }: ServedTable): string => (history ? history.id + history.view : view);

/**
 * Decides which checkpoint is a log's newest. Streams and handles take a snapshot at every commit, so commits may
 * follow the checkpoint, or each would cost the whole table. But one policy's removes do not match another's names,
 * and a request does not say under which policy the rest of the log was read. So a change of view fences, for good,
 * every version that an engine may hold: earlier checkpoints' names are refused, the commits cannot be replayed, and
 * new commits follow only a checkpoint beyond the fence. Time travel has checkpoints with other names.
 */
@Injectable()
export class FollowedCommits {
  private readonly followable = new LRUCache<string, true>({
    max: 100_000,
    ttl: 600_000,
    updateAgeOnGet: true,
  });

  constructor(
    private readonly tables: BucketTables,
    private readonly commits: VirtualCommits,
    private readonly times: CommitTimes,
    private readonly marks: CheckpointMarks,
  ) {}

  /** Makes the latest version's checkpoint, and marks it. */
  async atLatest({ caller, root, servable }: Reading, top: ServedTable): Promise<Newest> {
    const { size } = (await this.tables.logOf(caller, root, servable, top)).checkpoint;
    const [view, { version }] = [viewOf(top), top];
    const checkpoint = { view, version, size };
    if (root.version !== undefined) return checkpoint;
    const known = await this.marks.get(servable);
    if (known?.view === view && known.version === version && known.size === size) return known;
    const reached = known?.followed ?? 0;
    // The table was made anew in its place.
    if (reached > version && !(await this.tables.hasReached(servable, reached)))
      await this.marks.clear(servable);
    return (await this.marks.move(servable, checkpoint)) ?? checkpoint;
  }

  /** The version for the hint. delta-rs asks whenever it finds no new commit, so it too names the marked one. */
  async toOpen(reading: Reading, top: ServedTable): Promise<ServedTable> {
    const { caller, root, servable } = reading;
    const mark = top.history && root.version === undefined ? await this.marks.get(servable) : undefined;
    if (
      mark &&
      top.version - mark.followed <= MOST_NEW_ON_OPENING &&
      (await this.follows(reading, top, mark))
    ) {
      const table = await this.tables.openIfReadable(caller, servable, mark.version);
      const log = table && (await this.tables.logOf(caller, root, servable, table).catch(ignoreUnavailable));
      if (table && log?.checkpoint.size === mark.size) return table;
    }
    await this.atLatest(reading, top);
    return top;
  }

  /** The marked one, where commits lead from it to the latest version. */
  async toFollow(reading: Reading, top: ServedTable): Promise<Newest> {
    const mark = await this.marks.get(reading.servable);
    if (mark?.view === viewOf(top) && mark.version === top.version && !mark.isStale) return mark;
    return mark && (await this.follows(reading, top, mark)) ? mark : this.atLatest(reading, top);
  }

  /** Whether an engine may join this version's checkpoint to commits that it read under another view. */
  async fencesCheckpoint(reading: Reading, table: ServedTable): Promise<boolean> {
    const mark = await this.noteFetch(reading, table);
    return mark !== undefined && table.version < mark.fence;
  }

  /** Also the commit at a detour's version, which Spark replays if it fails to read the detour. */
  async fencesCommit(reading: Reading, table: ServedTable): Promise<boolean> {
    const [mark, { version }] = [await this.noteFetch(reading, table), table];
    if (!mark || version === 0) return false;
    // delta-rs reads the newest commit first, and could skip what fences this one. Who wants its changes lists anew.
    if (mark.view !== viewOf(table) && version > mark.version && version < mark.followed)
      throw viewEnded(reading.servable, CHANGED_SINCE_LISTING);
    return version <= mark.fence || version === mark.followsFrom - 1;
  }

  /** For a version that can no longer be joined. */
  giveUp({ servable }: Reading, version: number): Promise<void> {
    return this.marks.stopFollowing(servable, version);
  }

  /** Listings do not tell what engines hold: Trino reads commits that none has named. */
  private async noteFetch(
    { caller, root, servable }: Reading,
    table: ServedTable,
  ): Promise<Mark | undefined> {
    const mark = table.history && root.version === undefined ? await this.marks.get(servable) : undefined;
    if (!mark) return undefined;
    // An earlier version's view also differs where its columns do.
    const isEarlier = table.version < mark.version && viewOf(table) !== mark.view;
    const marked = isEarlier ? await this.tables.openIfReadable(caller, servable, mark.version) : undefined;
    const view = viewOf(marked ?? table);
    if (table.version <= mark.followed && (view === mark.view || mark.fence === mark.followed)) return mark;
    return this.marks.noteFetch(servable, view, table.version);
  }

  private async follows(reading: Reading, top: ServedTable, mark: Mark): Promise<boolean> {
    return (
      mark.view === viewOf(top) &&
      (await this.leadsUp(reading, top, mark)) &&
      (mark.followed >= top.version || this.marks.follow(reading.servable, mark, top.version))
    );
  }

  private async leadsUp(reading: Reading, top: ServedTable, mark: Mark): Promise<boolean> {
    const length = top.version - mark.version;
    if (length < 1 || length > MOST_FOLLOWED || mark.version < Math.max(mark.followsFrom, mark.fence + 1))
      return false;
    if (!(await this.times.of(top, mark.version))) return false;
    for (let version = mark.version + 1; version <= top.version; version++) {
      const key = `${mark.view} ${mark.version} ${version}`;
      if (this.followable.get(key)) continue;
      const commit = await this.commits.at(reading, version);
      if (!commit || commit.object.size > FOLLOWED_BYTES || viewOf(commit.table) !== mark.view) return false;
      if (!(await this.hadColumns(reading, mark, commit.object.removedWidth))) return false;
      this.followable.set(key, true);
    }
    return true;
  }

  /** A source may store a column before the table has it. Its name then changes with no commit to say so. */
  private async hadColumns({ caller, servable }: Reading, mark: Mark, count: number): Promise<boolean> {
    if (count === 0) return true;
    const marked = await this.tables.openIfReadable(caller, servable, mark.version);
    return count <= (marked?.source?.fields.length ?? 0);
  }
}
