import { Injectable } from '@nestjs/common';
import { IsNull, Not, type Repository } from 'typeorm';
import type { LogPosition } from '#lib/core';
import { Database } from '#lib/store/internal';
import { FollowedLogEntity } from './followed-log.entity.js';

/** Each lane is served by itself, so a crowd of idle or broken tables cannot hold up the active ones. */
export const LANES = ['active', 'idle', 'failing'] as const;
export type Lane = (typeof LANES)[number];

/** What the listeners were last told of. */
export interface Seen extends LogPosition {
  readonly deltaId: string;
  readonly metadataDigest: string;
}

export interface DueTable {
  readonly id: string;
  readonly location: string;
  readonly seen: Seen | null;
  /** Of the catalog's copy as it is now. */
  readonly metadataDigest: string;
}

export const HOLD_SECONDS = 30;
const HOLD_END = `now() + interval '${HOLD_SECONDS} seconds'`;

/** A table waits a tenth of the time since its last commit, from one second up to the longest wait. */
const TAKE_DUE = `
  WITH due AS MATERIALIZED (
    SELECT table_id, greatest(extract(epoch FROM now() - active_at)::float8 / 10, 1) AS wait
    FROM followed_logs WHERE lane = $1 AND due_at <= now() ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED)
  UPDATE followed_logs f
  SET due_at = now() + least(due.wait, $3::float8) * interval '1 second',
      lane = CASE WHEN lane = 'active' AND active_at < now() - interval '1 hour' THEN 'idle' ELSE lane END
  FROM due WHERE f.table_id = due.table_id
  RETURNING f.table_id AS id, f.seen, (SELECT location FROM securables WHERE id = f.table_id),
    (SELECT metadata_digest FROM delta_tables WHERE id = f.table_id) AS "metadataDigest"`;

/** The replicas' shared record of which log is due, and who is reading it. It never raises the revision. */
@Injectable()
export class FollowSchedule {
  constructor(private readonly database: Database) {}

  async add(...tableIds: string[]): Promise<void> {
    await this.database.query('INSERT INTO followed_logs (table_id) SELECT unnest($1::uuid[])', [tableIds]);
  }

  /** Taking a table also sets its next turn, so finding it unchanged costs no further statement. */
  takeDue(lane: Lane, limit: number, longestWaitSeconds: number): Promise<DueTable[]> {
    return this.database.query(TAKE_DUE, [lane, limit, longestWaitSeconds]);
  }

  /** Makes a table's turns frequent again. */
  async wake(tableId: string): Promise<void> {
    await this.database.query(
      `UPDATE followed_logs SET lane = CASE lane WHEN 'idle' THEN 'active' ELSE lane END,
         active_at = now(), due_at = least(due_at, now() + interval '1 second') WHERE table_id = $1`,
      [tableId],
    );
  }

  /** Takes or renews the sole right to read a table's new commits. */
  async hold(tableId: string, holder: string): Promise<{ seen: Seen | null } | 'busy' | 'dropped'> {
    const [held] = await this.database.query<Pick<FollowedLogEntity, 'seen'>>(
      `UPDATE followed_logs SET holder = $2, held_until = ${HOLD_END}
       WHERE table_id = $1 AND (holder IS NULL OR holder = $2 OR held_until < now()) RETURNING seen`,
      [tableId, holder],
    );
    if (held) return held;
    return (await this.logs.existsBy({ tableId })) ? 'busy' : 'dropped';
  }

  async renew(tableId: string, holder: string): Promise<boolean> {
    const { affected } = await this.logs.update({ tableId, holder }, { heldUntil: () => HOLD_END });
    return affected === 1;
  }

  async advance(tableId: string, holder: string, seen: Seen, lastCommitAt: Date): Promise<void> {
    await this.database.query(
      `UPDATE followed_logs SET seen = $3, lane = 'active', active_at = greatest(
         CASE WHEN seen IS NOT NULL THEN active_at END, least($4::timestamptz, now())),
         due_at = least(due_at, now() + interval '1 second')
       WHERE table_id = $1 AND holder = $2`,
      [tableId, holder, JSON.stringify(seen), lastCommitAt],
    );
  }

  async release(tableId: string, holder: string): Promise<void> {
    await this.logs.update({ tableId, holder }, { holder: null });
  }

  /** For a store with one server, at its start: whoever held a table has died. */
  async releaseAll(): Promise<void> {
    await this.logs.update({ holder: Not(IsNull()) }, { holder: null });
  }

  async moveTo(tableId: string, lane: Lane): Promise<void> {
    await this.logs.update({ tableId }, { lane });
  }

  private get logs(): Repository<FollowedLogEntity> {
    return this.database.repository(FollowedLogEntity);
  }
}
