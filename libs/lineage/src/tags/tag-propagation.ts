import { Injectable } from '@nestjs/common';
import type { Actor } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, type RegisteredTable } from '#lib/catalog';
import { MASKED_TAGS, TableStore } from '#lib/catalog/internal';
import { columnTagsNamedBy, hasTag, maskedColumns, tagsExemptingFrom } from '#lib/policy';
import { formatName, revealsValues } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { columnsOverlap } from '../datasets/dataset.js';
import { GraphMoves } from '../graph/moves.js';
import { renamingsSql } from '../graph/renamings-sql.js';
import { positionKey, type Move, type Position } from '../graph/walk.js';
import { ClaimCheck } from './claim-check.js';

export const WEIR: Actor = { principalName: 'weir', door: 'lineage' };

export interface ColumnOfTable {
  readonly id: string;
  readonly column: string;
}

/** A tag on its way from a table's column, perhaps through views and datasets outside the catalog. */
interface Carried {
  readonly at: Position;
  readonly origin: ColumnOfTable;
  readonly key: string;
  readonly value: string | null;
  /** It says PROPAGATE, and so also passes into sums and averages. */
  readonly always: boolean;
  /** The authors of the masks that match it, where only masks on other tables make it leave its own. */
  readonly drawnBy: readonly (string | null)[] | null;
  /** It has come along an edge that Weir has only been told of. */
  readonly claimed?: boolean;
}

const BATCH = 500;

/**
 * The nodes, and whatever feeds those of them that are not tables, with the tags on their columns that propagate.
 * A column takes one value for a key, so those that a mask matches come first.
 */
const TAGS_UPSTREAM = `
  WITH RECURSIVE feeding(id) AS (
    SELECT unnest($1::uuid[])
    UNION SELECT e.source_id FROM feeding JOIN lineage_edges e ON e.target_id = feeding.id
    WHERE NOT EXISTS (SELECT FROM delta_tables WHERE id = feeding.id))
  SELECT a.securable_id AS id, a.column_id AS column, self.column_id AS via, a.key, a.value, d.propagates IS true AS always,
    CASE WHEN d.propagates IS NULL AND a.source_table_id IS NULL AND NOT here THEN authors END AS "drawnBy"
  FROM tag_assignments a JOIN securables tag ON tag.kind = 'TAG' AND tag.name = a.key JOIN tag_definitions d ON d.id = tag.id
    JOIN securables t ON t.id = a.securable_id JOIN securables s ON s.id = t.parent_id,
    ${renamingsSql('a.securable_id', 'a.column_id')},
    LATERAL (
      SELECT count(*) > 0 AS masked, json_agg(author_id) AS authors,
        bool_or(policies.securable_id IN (t.id, s.id, s.parent_id)) AS here
      FROM policies, jsonb_to_recordset(${MASKED_TAGS}) AS pair(key text, value text)
      WHERE kind = 'COLUMN MASK' AND a.key = ANY(tag_keys) AND pair.key = a.key
        AND (pair.value IS NULL OR pair.value = a.value)) matching
  WHERE a.securable_id = ANY(ARRAY(SELECT id FROM feeding)) AND a.column_id <> '' AND coalesce(d.propagates, masked)
  ORDER BY masked DESC, a.column_id <> self.column_id, 1, 2, 3, 4`;

/** Gives each column the propagating tags of those that it is directly derived from. It runs inside a change. */
@Injectable()
export class TagPropagation {
  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly moves: GraphMoves,
    private readonly claims: ClaimCheck,
    private readonly audit: AuditTrail,
  ) {}

  async spreadFrom(nodeIds: readonly string[]): Promise<void> {
    if (nodeIds.length > 0) await this.carry(await this.tagsOf(nodeIds));
  }

  /** From every column that has one of these keys. */
  async spreadKeys(keys: readonly string[]): Promise<void> {
    if (keys.length === 0) return;
    const tables = await this.database.query<{ id: string }>(
      `SELECT DISTINCT securable_id AS id FROM tag_assignments WHERE key = ANY($1) AND column_id <> ''
         AND EXISTS (SELECT FROM lineage_edges WHERE source_id = securable_id) ORDER BY 1`,
      [keys],
    );
    while (tables.length > 0) await this.spreadFrom(tables.splice(0, BATCH).map(({ id }) => id));
  }

  private async tagsOf(nodeIds: readonly string[]): Promise<Carried[]> {
    const rows = await this.database.query<
      ColumnOfTable & { via: string } & Pick<Carried, 'key' | 'value' | 'always' | 'drawnBy'>
    >(TAGS_UPSTREAM, [nodeIds]);
    return rows.map(({ id, column, via, ...tag }) => ({
      at: { id, column: via },
      origin: { id, column },
      ...tag,
    }));
  }

  private async carry(start: readonly Carried[]): Promise<void> {
    const seen = new Set<string>();
    const next = this.moves.ofColumns({ direction: 'DOWNSTREAM', indirect: true });
    for (let level = start; level.length > 0;) {
      const positions = new Map<string, Position>(level.map(({ at }) => [positionKey(at), at]));
      const moves = await next([...positions.values()]);
      const reached = await this.tables.byIds([...new Set(moves.map(({ step }) => step.targetId))]);
      const tables = new Map(reached.map((table) => [table.securable.id, table]));
      const following: Carried[] = [];
      const movesFrom = new Map<string, Move[]>([...positions.keys()].map((key) => [key, []]));
      for (const move of moves) movesFrom.get(positionKey(move.from))?.push(move);
      for (const carried of level) {
        for (const { to, step } of movesFrom.get(positionKey(carried.at)) ?? []) {
          const { use = 'INDIRECT', reveals } = step;
          if (!to?.column || !(revealsValues({ use, reveals }) || (carried.always && use !== 'INDIRECT')))
            continue;
          const { origin, key, drawnBy } = carried;
          const claimed = carried.claimed || step.evidence !== 'WEIR';
          // One that may be turned away must not stand in for one that may not.
          const visit = `${positionKey(to)} ${key} ${claimed && drawnBy ? `${origin.id} ${carried.value}` : ''}`;
          if (seen.has(visit)) continue;
          seen.add(visit);
          const table = tables.get(to.id);
          if (!table) following.push({ ...carried, at: to, claimed });
          else if (claimed && drawnBy && (await this.claims.isBlind(origin.id, table, drawnBy))) continue;
          else if (await this.apply(table, to.column, carried))
            following.push({ ...carried, at: to, origin: { id: to.id, column: to.column }, drawnBy: null });
        }
      }
      level = following;
    }
  }

  /** False where the column has the tag already, or must not get it. */
  private async apply(
    table: RegisteredTable,
    columnId: string,
    { origin, key, value }: Omit<Carried, 'at'>,
  ): Promise<boolean> {
    if (wouldExposeMaskedColumn(table, columnId, key) || wouldExempt(table, key, value)) return false;
    const added = await this.database.query(
      `INSERT INTO tag_assignments (securable_id, column_id, key, value, source_table_id, source_column_id)
       SELECT $1, $2, $3, $4, $5, $6 WHERE NOT EXISTS (
         SELECT FROM tag_stops s JOIN securables tag ON tag.id = s.tag_id
         WHERE s.table_id = $1::uuid AND s.column_id = $2::text AND tag.name = $3::text)
       ON CONFLICT DO NOTHING RETURNING key`,
      [table.securable.id, columnId, key, value, origin.id, origin.column],
    );
    if (added.length === 0) return false;
    const path = table.columns.find(({ id }) => id === columnId)?.path ?? JSON.parse(columnId);
    await this.audit.recordChange(WEIR, {
      action: 'PROPAGATE TAG',
      object: auditObjectOf(table.securable),
      after: { column: formatName(path), tags: { [key]: value }, fromTableId: origin.id },
    });
    return true;
  }
}

/** A value that is made from a public column and a secret one is not public. */
function wouldExempt(table: RegisteredTable, key: string, value: string | null): boolean {
  const tags = new Map([[key, value]]);
  return table.policies.flatMap(tagsExemptingFrom).some((condition) => hasTag(tags, condition));
}

/** A writer's claim must not point a policy's `column_tagged()` at a column that is masked. */
function wouldExposeMaskedColumn(table: RegisteredTable, columnId: string, key: string): boolean {
  const policies = [table, ...table.sources].flatMap((governed) =>
    governed.policies.map((policy) => ({ governed, policy })),
  );
  return (
    policies.some(({ policy }) => columnTagsNamedBy(policy).some((named) => named.key === key)) &&
    policies.some(
      ({ governed, policy }) =>
        policy.kind === 'COLUMN MASK' &&
        maskedColumns(policy, governed).some(({ id }) => columnsOverlap(id, columnId)),
    )
  );
}
