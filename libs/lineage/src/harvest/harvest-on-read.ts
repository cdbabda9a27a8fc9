import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { isAboutFiles, redactPaths, type RegisteredTable } from '#lib/catalog';
import { LogMirror } from '#lib/catalog/internal';
import type { Snapshot } from '#lib/core';
import { Database } from '#lib/store/internal';
import { label } from '../datasets/dataset.js';
import { HarvestEntity } from '../lineage.entities.js';
import { Harvester } from './harvester.js';

const REMEMBERED_VERSIONS = 20_000;

/**
 * The tables whose columns feed this one, at any distance, and that may have been read at a version that is not
 * harvested. `behind` says that they were.
 */
const UNSETTLED_SOURCES = `
  WITH RECURSIVE feeding AS (
    SELECT id, source_id FROM lineage_edges WHERE target_id = $1 AND columns <> '[]'
    UNION SELECT e.id, e.source_id FROM feeding JOIN lineage_edges e ON e.target_id = feeding.source_id
    WHERE e.columns <> '[]')
  SELECT t.id, coalesce(max(newest) > coalesce(h.version, -1), false) AS behind
  FROM feeding JOIN delta_tables t ON t.id = feeding.source_id LEFT JOIN harvests h ON h.table_id = t.id,
    LATERAL (SELECT (SELECT max(source_version) FROM lineage_flows WHERE edge_id = feeding.id) AS newest,
      EXISTS (SELECT FROM lineage_flows WHERE edge_id = feeding.id AND source_version IS NULL) AS unversioned) flows
  WHERE t.id <> ALL($2::uuid[]) GROUP BY t.id, h.version
  HAVING bool_or(unversioned) OR max(newest) > coalesce(h.version, -1)`;

/** Harvests a version before it is first read, so that the tags which its lineage brings get there before the reader. */
@Injectable()
export class HarvestOnRead {
  private readonly settled = new LRUCache<string, Promise<void>>({ max: REMEMBERED_VERSIONS });

  constructor(
    private readonly database: Database,
    private readonly harvester: Harvester,
    mirror: LogMirror,
  ) {
    mirror.tagSources.add((table, snapshot) => this.settleOnce(table, snapshot));
  }

  private async settleOnce(table: RegisteredTable, snapshot: Snapshot): Promise<void> {
    const key = `${table.securable.id} ${snapshot.identity}`;
    const settling = this.settled.get(key) ?? this.settle(table, snapshot);
    this.settled.set(key, settling);
    try {
      await settling;
    } catch (error) {
      this.settled.delete(key);
      throw error;
    }
  }

  private async settle(table: RegisteredTable, snapshot: Snapshot): Promise<void> {
    const { id, fullName } = table.securable;
    const reached = { tableId: id, deltaId: label(snapshot.id), version: String(snapshot.version) };
    if (!(await this.database.repository(HarvestEntity).existsBy(reached))) {
      // The reader may be about to become restricted, and so is told of no file.
      await this.harvester.harvestNow(id).catch((error: unknown) => {
        throw redactPaths(error, table);
      });
    }

    // A source's harvest can show further sources.
    for (const seen = [id]; ;) {
      const sources = await this.database.query<{ id: string; behind: boolean }>(UNSETTLED_SOURCES, [
        id,
        seen,
      ]);
      if (sources.length === 0) return;
      for (const source of sources) {
        seen.push(source.id);
        await this.harvester.harvestNow(source.id).catch((error: unknown) => {
          // A source that broke after its last harvest must not take all that was ever made from it along.
          if (!source.behind && isAboutFiles(error)) return;
          throw redactPaths(error, table, `a table that ${fullName} was made from`);
        });
      }
    }
  }
}
