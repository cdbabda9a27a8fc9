import { Injectable } from '@nestjs/common';
import type { RegisteredTable } from '#lib/catalog';
import { SecurableStore } from '#lib/catalog/internal';
import { Database } from '#lib/store/internal';
import { datasetOf, Datasets } from '../datasets/datasets.js';
import { EdgeStore } from '../edges/edge-store.js';
import { ObservedEdgeEntity } from '../lineage.entities.js';

export interface Guess {
  readonly sourceId: string;
  readonly at: Date;
  readonly version: number;
  readonly job: string | undefined;
  readonly principalName: string;
}

const ADD_EDGES = `
  INSERT INTO observed_edges (source_id, target_id) SELECT source, $2 FROM unnest($1::uuid[]) source ORDER BY 1
  ON CONFLICT DO NOTHING RETURNING source_id AS id`;

const ADD_FLOWS = `
  INSERT INTO observed_flows SELECT e.id, at, version, job, "principalName"
  FROM json_to_recordset($1) AS guess ("sourceId" uuid, at timestamptz, version bigint, job text, "principalName" text)
  JOIN observed_edges e ON e.source_id = guess."sourceId" AND e.target_id = $2 ON CONFLICT DO NOTHING`;

const MOVE_EDGES = `
  WITH old AS (
    SELECT id, dismissed_at, CASE source_id WHEN $1 THEN $2 ELSE source_id END AS source_id,
      CASE target_id WHEN $1 THEN $2 ELSE target_id END AS target_id
    FROM observed_edges WHERE source_id = $1 OR target_id = $1
  ), moved AS (
    INSERT INTO observed_edges AS e (source_id, target_id, dismissed_at)
    SELECT source_id, target_id, dismissed_at FROM old WHERE source_id <> target_id
    ON CONFLICT (source_id, target_id) DO UPDATE SET dismissed_at = coalesce(e.dismissed_at, excluded.dismissed_at) RETURNING *)
  INSERT INTO observed_flows SELECT moved.id, at, target_version, job, principal_name
  FROM old JOIN moved USING (source_id, target_id) JOIN observed_flows ON edge_id = old.id ON CONFLICT DO NOTHING`;

/**
 * Writes guesses. They have tables of their own, so that nothing which reads `lineage_edges` to move a tag, report
 * a finding or plan an erasure can meet one. It checks no access, and runs inside a transaction.
 */
@Injectable()
export class ObservedStore {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly datasets: Datasets,
    private readonly edges: EdgeStore,
  ) {}

  async save(target: RegisteredTable, guesses: readonly Guess[]): Promise<void> {
    if (guesses.length === 0) return;
    const { id } = target.securable;
    const sourceIds = [...new Set(guesses.map(({ sourceId }) => sourceId))];
    const fresh = await this.database.query<{ id: string }>(ADD_EDGES, [sourceIds, id]);
    await this.database.query(ADD_FLOWS, [JSON.stringify(guesses), id]);
    if (fresh.length === 0) return;
    // By its node, a table that is dropped and registered again finds its edges.
    const nodes = [datasetOf(target)];
    for (const source of await this.securables.byIds(fresh.map((edge) => edge.id)))
      nodes.push(await this.datasets.of(source));
    await this.edges.saveNodes(nodes);
  }

  /** Dismissals go along. */
  async move(oldId: string, newId: string): Promise<void> {
    await this.database.query(MOVE_EDGES, [oldId, newId]);
    await this.database.repository(ObservedEdgeEntity).delete([{ sourceId: oldId }, { targetId: oldId }]);
  }
}
