import { Injectable } from '@nestjs/common';
import { Database } from '#lib/store/internal';
import type { Servable } from '../servable.js';

const COLUMNS = 'view, version, size, follows_from AS "followsFrom", followed, fence, is_stale AS "isStale"';
const OWN = 'table_id = $1 AND principal_id = $2';

/** The newest checkpoint that a principal's engines have been given under its exact name. */
export interface Checkpoint {
  /** What the principal saw of the table then. */
  readonly view: string;
  readonly version: number;
  readonly size: number;
}

export interface Mark extends Checkpoint {
  /** No commits may follow a checkpoint before this version. */
  readonly followsFrom: number;
  /** The last version that an engine may hold: it was marked, listed after a checkpoint, or fetched. */
  readonly followed: number;
  /** The same, under any other view than this one, or -1. */
  readonly fence: number;
  /** An engine may hold this very version with names that are refused now. */
  readonly isStale: boolean;
}

const keyOf = ({ securable, subject }: Servable): string[] => [securable.id, subject.id];

/** In the database, since an engine may get each part of the log from another replica. */
@Injectable()
export class CheckpointMarks {
  constructor(private readonly database: Database) {}

  async get(servable: Servable): Promise<Mark | undefined> {
    const sql = `SELECT ${COLUMNS} FROM gateway_checkpoints WHERE ${OWN}`;
    return (await this.database.query<Mark>(sql, keyOf(servable)))[0];
  }

  /** Undefined for a slow request, where a later one has moved it further. */
  async move(servable: Servable, { view, version, size }: Checkpoint): Promise<Mark | undefined> {
    const [moved] = await this.database.query<Mark>(
      `INSERT INTO gateway_checkpoints AS c (table_id, principal_id, view, version, size, followed, fence)
       SELECT s.id, p.id, $3::text, $4::float8, $5::float8, $4::float8, -1
       FROM securables s, principals p WHERE s.id = $1 AND p.id = $2
       ON CONFLICT (table_id, principal_id) DO UPDATE SET view = $3, version = $4, size = $5,
         followed = greatest(c.followed, $4),
         fence = CASE WHEN c.view = $3 THEN c.fence ELSE c.followed END,
         is_stale = c.version = $4 AND (c.is_stale OR c.view <> $3),
         follows_from = CASE WHEN c.version = $4 AND c.view <> $3 THEN $4 + 2 ELSE c.follows_from END
       WHERE c.version <= $4 RETURNING ${COLUMNS}`,
      [...keyOf(servable), view, version, size],
    );
    return moved;
  }

  /** False where the mark has moved meanwhile. */
  async follow(servable: Servable, { view, version, fence }: Mark, upTo: number): Promise<boolean> {
    const sql = `WITH noted AS (UPDATE gateway_checkpoints SET followed = greatest(followed, $6)
      WHERE ${OWN} AND view = $3 AND version = $4 AND fence = $5 RETURNING 1) SELECT * FROM noted`;
    return (await this.database.query(sql, [...keyOf(servable), view, version, fence, upTo])).length > 0;
  }

  /** Before a part of the log is served. The fence takes it in, unless commits may follow the mark under this view. */
  async noteFetch(servable: Servable, view: string, version: number): Promise<Mark | undefined> {
    const sql = `WITH noted AS (UPDATE gateway_checkpoints SET followed = greatest(followed, $4),
        fence = CASE WHEN view = $3 AND version > fence THEN fence ELSE greatest(followed, $4) END
      WHERE ${OWN} RETURNING ${COLUMNS}) SELECT * FROM noted`;
    return (await this.database.query<Mark>(sql, [...keyOf(servable), view, version]))[0];
  }

  /** Where the way from the mark to the latest version leads through this one. */
  async stopFollowing(servable: Servable, version: number): Promise<void> {
    const sql = `UPDATE gateway_checkpoints SET follows_from = greatest(follows_from, version + 1)
      WHERE ${OWN} AND version <= $3`;
    await this.database.query(sql, [...keyOf(servable), version]);
  }

  /** No commits may then follow the checkpoint that the engine holds, nor its detour. */
  async setStale(servable: Servable): Promise<void> {
    const sql = `UPDATE gateway_checkpoints SET is_stale = true, follows_from = followed + 2 WHERE ${OWN} AND NOT is_stale`;
    await this.database.query(sql, keyOf(servable));
  }

  async endStale(servable: Servable): Promise<void> {
    const sql = `UPDATE gateway_checkpoints SET is_stale = false WHERE ${OWN} AND is_stale`;
    await this.database.query(sql, keyOf(servable));
  }

  async clear(servable: Servable): Promise<void> {
    await this.database.query(`DELETE FROM gateway_checkpoints WHERE ${OWN}`, keyOf(servable));
  }
}
