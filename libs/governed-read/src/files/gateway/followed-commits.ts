import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { ServedTable } from '../served-table.js';
import { BucketTables } from './bucket-tables.js';
import { type Checkpoint, CheckpointMarks, type Mark } from './checkpoint-marks.js';
import { CommitTimes } from './commit-times.js';
import { type Reading, VirtualCommits } from './virtual-commits.js';

const MOST_FOLLOWED = 100;
/** The listed size of a commit that follows the checkpoint. Spark reads as far as that, and in one task. */
export const FOLLOWED_BYTES = 4 * 2 ** 20;

export type Newest = Checkpoint & Partial<Pick<Mark, 'isStale'>>;

const viewOf = ({ history, view }: ServedTable): string => (history ? history.id + history.view : view);

/**
 * Decides which checkpoint is a log's newest. A Spark stream takes a snapshot at every commit, so commits may follow
 * the checkpoint, or each would cost the whole table. But one policy's removes do not match another's names, and a
 * request does not say under which policy the rest of the log was read. So what was listed to be joined under one
 * view is fenced under every later one, for good: the checkpoint's name is refused, and the commits cannot be
 * replayed. Time travel needs neither, since it has checkpoints with other names.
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
    const reached = Math.max(known?.version ?? 0, known?.followed ?? 0);
    // The table was made anew in its place.
    if (reached > version && !(await this.tables.hasReached(servable, reached)))
      await this.marks.clear(servable);
    return (await this.marks.move(servable, checkpoint)) ?? checkpoint;
  }

  /** The latest version's, if it is marked already. */
  async ifAtLatest({ servable }: Reading, top: ServedTable): Promise<Newest | undefined> {
    const mark = await this.marks.get(servable);
    return mark?.view === viewOf(top) && mark.version === top.version ? mark : undefined;
  }

  /** The marked one, where commits lead from it to the latest version. */
  async toFollow(reading: Reading, top: ServedTable): Promise<Newest> {
    const { servable } = reading;
    const mark = await this.marks.get(servable);
    if (mark?.view === viewOf(top) && mark.version === top.version && !mark.isStale) return mark;
    const isFollowed =
      mark?.view === viewOf(top) &&
      (await this.leadsUp(reading, top, mark)) &&
      (mark.followed >= top.version || (await this.marks.follow(servable, mark, top.version)));
    return isFollowed ? mark : this.atLatest(reading, top);
  }

  /** The last commit that an engine may join to parts of the log that it read under another view than this. */
  async fenceOf({ root, servable }: Reading, table: ServedTable): Promise<number> {
    const mark = root.version === undefined ? await this.marks.get(servable) : undefined;
    if (!mark) return 0;
    return mark.view === viewOf(table) ? mark.fence : mark.followed;
  }

  /** For a version that can no longer be joined. */
  giveUp({ servable }: Reading, version: number): Promise<void> {
    return this.marks.stopFollowing(servable, version);
  }

  private async leadsUp(reading: Reading, top: ServedTable, mark: Mark): Promise<boolean> {
    const length = top.version - mark.version;
    if (length < 1 || length > MOST_FOLLOWED || mark.version < Math.max(mark.followsFrom, mark.fence))
      return false;
    if (!(await this.times.of(top, mark.version))) return false;
    for (let version = mark.version + 1; version <= top.version; version++) {
      const key = `${mark.view} ${version}`;
      if (this.followable.get(key)) continue;
      const commit = await this.commits.at(reading, version);
      if (!commit || commit.object.size > FOLLOWED_BYTES || viewOf(commit.table) !== mark.view) return false;
      this.followable.set(key, true);
    }
    return true;
  }
}
