import { Injectable } from '@nestjs/common';
import { Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import { HarvestEntity } from '../lineage.entities.js';

const SWEEP_MS = 10 * 60_000;
const BATCH = 10_000;

const ORPHANS = `
  SELECT table_id AS "tableId" FROM harvests h WHERE NOT EXISTS (SELECT FROM securables WHERE id = h.table_id)
    AND NOT EXISTS (SELECT FROM dropped_tables WHERE id = h.table_id)`;

/** Deletes the commits of a dropped table once UNDROP can no longer bring it back. */
@Injectable()
export class HarvestSweeper {
  constructor(private readonly database: Database) {
    const sweeps = new Periodic('Deleting the history of dropped tables', SWEEP_MS, () => this.sweep());
    database.beforeClose(() => sweeps.stop());
  }

  async sweep(): Promise<void> {
    for (const { tableId: id } of await this.database.query<Pick<HarvestEntity, 'tableId'>>(ORPHANS)) {
      const deleteSome = (): Promise<unknown[]> =>
        this.database.query(
          `DELETE FROM harvested_commits WHERE ctid = ANY(ARRAY(
             SELECT ctid FROM harvested_commits WHERE table_id = $1 LIMIT ${BATCH})) RETURNING line`,
          [id],
        );
      while ((await deleteSome()).length > 0);
      await this.database.repository(HarvestEntity).delete({ tableId: id });
    }
  }
}
