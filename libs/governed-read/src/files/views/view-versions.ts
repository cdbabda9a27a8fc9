import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { Database } from '#lib/store/internal';
import type { SourceVersion, ViewVersionEntity } from './view-version.entities.js';

/** How long a version is served after it was last given out as the latest. It outlasts a shared file's URL. */
const KEPT = "interval '2 hours'";
const CHECKSUMS_KEPT = "interval '2 days'";
const COLUMNS = `version, definition, sources, created_at AS "createdAt",
  served_at > now() - interval '1 minute' AS "isFresh", served_at > now() - ${KEPT} AS "isKept"`;

export type ViewVersion = Readonly<
  Pick<ViewVersionEntity, 'version' | 'definition' | 'sources' | 'createdAt'>
>;

type Row = ViewVersion & { readonly isFresh: boolean; readonly isKept: boolean };

/** Numbers the states of a view and its tables as they are first served, so that all replicas agree on them. */
@Injectable()
export class ViewVersions {
  constructor(private readonly database: Database) {}

  /** The logs are read after the last version is, so a new version never has older sources than the one before. */
  async latest(
    viewId: string,
    definition: string,
    readLogs: () => Promise<SourceVersion[]>,
  ): Promise<ViewVersion> {
    let last = await this.last(viewId);
    const first = last?.version ?? 0;
    for (;;) {
      const sources = await readLogs();
      if (last?.definition === definition && isDeepStrictEqual(last.sources, sources))
        return last.isFresh ? last : this.touch(viewId, last);
      const added = await this.add(viewId, (last?.version ?? 0) + 1, { definition, sources });
      if (added) return added;
      last = await this.last(viewId);
      if (!last) throw new WeirError('NOT_FOUND', 'The view has been dropped');
      // Whoever added this one read the logs after this request began.
      if (last.version > first + 1 && last.definition === definition) return last;
    }
  }

  /** Undefined unless it was the latest a short while ago: a view has no time travel. */
  async recent(viewId: string, version: number): Promise<ViewVersion | undefined> {
    const sql = `SELECT ${COLUMNS} FROM view_versions WHERE view_id = $1 AND version = $2::bigint`;
    return (await this.database.query<Row>(sql, [viewId, version])).find(({ isKept }) => isKept);
  }

  /** Records the checksum of a result, unless one has been. False where that one differs. */
  async agreesOn(viewId: string, version: number, name: string, checksum: string): Promise<boolean> {
    await this.database.query(
      `DELETE FROM view_checksums WHERE view_id = $1 AND used_at < now() - ${CHECKSUMS_KEPT}`,
      [viewId],
    );
    const [recorded] = await this.database.query<{ checksum: string }>(
      `INSERT INTO view_checksums (view_id, version, name, checksum)
       SELECT view_id, version, $3::text, $4::text FROM view_versions WHERE view_id = $1 AND version = $2
       ON CONFLICT (view_id, version, name) DO UPDATE SET used_at = now() RETURNING checksum`,
      [viewId, version, name, checksum],
    );
    return recorded?.checksum === checksum;
  }

  /** Begins the next version over the same sources, so that its results have new names. */
  async supersede(viewId: string, version: ViewVersion): Promise<void> {
    await this.add(viewId, version.version + 1, version);
  }

  private async last(viewId: string): Promise<Row | undefined> {
    const sql = `SELECT ${COLUMNS} FROM view_versions WHERE view_id = $1 ORDER BY version DESC LIMIT 1`;
    return (await this.database.query<Row>(sql, [viewId]))[0];
  }

  private async touch(viewId: string, row: Row): Promise<Row> {
    const sql = 'UPDATE view_versions SET served_at = now() WHERE view_id = $1 AND version = $2';
    await this.database.query(sql, [viewId, row.version]);
    return row;
  }

  /** Undefined where another request was first. */
  private async add(
    viewId: string,
    version: number,
    { definition, sources }: Pick<ViewVersion, 'definition' | 'sources'>,
  ): Promise<Row | undefined> {
    const [added] = await this.database.query<Row>(
      `INSERT INTO view_versions (view_id, version, definition, sources)
       SELECT id, $2::integer, $3::text, $4::text::json FROM securables
       WHERE id = $1 AND NOT EXISTS (SELECT FROM view_versions WHERE view_id = $1 AND version > $2::integer)
       ON CONFLICT DO NOTHING RETURNING ${COLUMNS}`,
      [viewId, version, definition, JSON.stringify(sources)],
    );
    const sql = `DELETE FROM view_versions WHERE view_id = $1 AND version < $2 AND served_at < now() - ${KEPT}`;
    if (added) await this.database.query(sql, [viewId, version]);
    return added;
  }
}
