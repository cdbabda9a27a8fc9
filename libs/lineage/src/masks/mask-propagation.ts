import { Injectable } from '@nestjs/common';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, type RegisteredTable } from '#lib/catalog';
import { PolicyEntity, TableStore } from '#lib/catalog/internal';
import { pathOf, propagatedMask, type MaskDefinition } from '#lib/policy';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { idOf } from '../datasets/dataset.js';
import { DownstreamGraph } from '../graph/downstream-graph.js';
import { GraphMoves } from '../graph/moves.js';
import { renamingsSql } from '../graph/renamings-sql.js';
import { MaskStopEntity } from '../lineage.entities.js';
import { WEIR } from '../tags/tag-propagation.js';

/** A mask at one of the columns that it covers, with the definition that its author wrote. */
interface MaskAt extends MaskDefinition {
  readonly id: string;
  readonly at: { readonly id: string; readonly column: string };
  readonly sourceId: string;
  readonly tableId: string;
  readonly catalogId: string;
  readonly name: string;
  readonly stops: readonly string[];
}

/** A propagated mask whose source was dropped with its table stands in for that source. */
const MASKS_ON_COLUMNS = `
  SELECT json_build_object('id', p.securable_id, 'column', self.column_id) AS at, coalesce(p.source_id, p.id) AS "sourceId",
    m.id, m.securable_id AS "tableId", s.parent_id AS "catalogId", m.name, m.column_id AS "columnId", m.mask,
    m.mask_count AS "maskCount", m.expression, m.names,
    ARRAY(SELECT table_id || ' ' || column_id FROM mask_stops WHERE mask_id = coalesce(p.source_id, p.id)) AS stops
  FROM policies p LEFT JOIN policies source ON source.id = p.source_id JOIN policies m ON m.id = coalesce(source.id, p.id)
    JOIN securables t ON t.id = m.securable_id JOIN securables s ON s.id = t.parent_id,
    ${renamingsSql('p.securable_id', 'p.column_id')}
  WHERE p.securable_id = ANY($1::uuid[]) AND p.column_id IS NOT NULL AND NOT EXISTS (
    SELECT FROM jsonb_to_recordset(p.with_tags) AS wanted(key text, value text) WHERE NOT EXISTS (
      SELECT FROM tag_assignments a WHERE (a.securable_id, a.column_id, a.key) = (p.securable_id, p.column_id, wanted.key)
        AND (wanted.value IS NULL OR a.value = wanted.value)))
  ORDER BY p.id`;

const ADD_MASK = `
  INSERT INTO policies (id, securable_id, name, source_id, column_id, mask, mask_count, expression, names, comment,
    kind, restrictive, with_tags, tag_keys, to_ids, except_ids, author_id, created_by, created_at)
  SELECT $2, $3, $4, $5, $6, $7, $8, $9, $10, 'Propagated from the column that this one was made from',
    kind, false, '[]', '{}', to_ids, except_ids, author_id, $11, now()
  FROM policies WHERE id = $1 ON CONFLICT (id) DO NOTHING RETURNING id`;

/** Puts a column's own masks on the columns that Weir has written from it. It runs inside a change. */
@Injectable()
export class MaskPropagation {
  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly moves: GraphMoves,
    private readonly audit: AuditTrail,
  ) {}

  async spreadFrom(tableIds: readonly string[]): Promise<void> {
    const masks = await this.database.query<MaskAt>(MASKS_ON_COLUMNS, [tableIds]);
    if (masks.length === 0) return;
    const downstream = await DownstreamGraph.from(
      masks.map(({ at }) => at),
      (frontier) => this.moves.ofValues(frontier, ['WEIR']),
    );
    const tables = new Map(
      (await this.tables.byIds(downstream.nodeIds)).map((table) => [table.securable.id, table]),
    );
    for (const mask of masks) {
      for (const { from, to } of downstream.of(
        mask.at,
        ({ id, column }) => !mask.stops.includes(`${id} ${column}`),
      )) {
        const table = tables.get(to.id);
        const isSource = to.id === mask.tableId && to.column === mask.columnId;
        // A shallow clone is under its source's policies already.
        const isClone =
          to.column === from.column && table?.sources.some(({ securable }) => securable.id === from.id);
        if (table && to.column && !isSource && !isClone) await this.add(mask, table, to.column);
      }
    }
  }

  /** Makes the copies of a mask what it is now: none, if it was dropped. */
  async renew(sourceId: string): Promise<void> {
    const removed = await this.database.query<Pick<PolicyEntity, 'securableId' | 'name'>>(
      'DELETE FROM policies WHERE source_id = $1 RETURNING securable_id AS "securableId", name',
      [sourceId],
    );
    for (const { securable } of await this.tables.byIds([
      ...new Set(removed.map((row) => row.securableId)),
    ])) {
      const masks = removed.filter((row) => row.securableId === securable.id).map(({ name }) => name);
      await this.audit.recordChange(WEIR, {
        action: 'WITHDRAW MASK',
        object: auditObjectOf(securable),
        before: { masks },
      });
    }
    const source = await this.database.repository(PolicyEntity).findOneBy({ id: sourceId });
    if (source) await this.spreadFrom([source.securableId]);
  }

  /** For tables that were dropped, and so missed any change to the masks that theirs were copied from. */
  async renewOn(tableIds: readonly string[]): Promise<void> {
    const sources = await this.database.query<Pick<PolicyEntity, 'id'>>(
      `SELECT DISTINCT source.id FROM policies copy JOIN policies source ON source.id = copy.source_id
       WHERE copy.securable_id = ANY($1::uuid[]) ORDER BY 1`,
      [tableIds],
    );
    for (const { id } of sources) await this.renew(id);
  }

  /** Keeps a mask from coming back to a column, and takes it off what was made from that column. */
  async stop(sourceId: string, tableId: string, columnId: string): Promise<void> {
    const stop = { tableId, columnId, maskId: sourceId };
    await this.database
      .repository(MaskStopEntity)
      .createQueryBuilder()
      .insert()
      .values(stop)
      .orIgnore()
      .execute();
    // Without its source, the mask could not be put back on the other copies.
    if (await this.database.repository(PolicyEntity).existsBy({ id: sourceId })) await this.renew(sourceId);
  }

  /** After a write that was to add columns and failed. */
  async removeFromUnknownColumns(tableId: string): Promise<void> {
    await this.database.query(
      `DELETE FROM policies WHERE securable_id = $1 AND source_id IS NOT NULL
         AND column_id NOT IN (SELECT column_id FROM table_columns WHERE table_id = $1)`,
      [tableId],
    );
  }

  private async add(source: MaskAt, table: RegisteredTable, columnId: string): Promise<void> {
    const { securable } = table;
    const id = idOf(source.sourceId, securable.id, columnId);
    const column = table.columns.find((each) => each.id === columnId);
    if (!column || table.policies.some((policy) => policy.id === id)) return;
    const name = `${[...source.name].slice(0, 100).join('')}_${idOf(source.tableId, source.name, columnId).slice(0, 8)}`;
    const isSameCatalog = pathOf(securable).some((container) => container.id === source.catalogId);
    const { mask, maskCount, expression, names } = propagatedMask(source, columnId, isSameCatalog);
    // Holding the name must not keep the mask away.
    await this.database.query(
      `UPDATE policies SET name = name || '_' || left(id::text, 8) WHERE securable_id = $1 AND name = $2 AND id <> $3`,
      [securable.id, name, id],
    );
    const added = await this.database.query(ADD_MASK, [
      source.id,
      id,
      securable.id,
      name,
      source.sourceId,
      columnId,
      mask,
      maskCount,
      expression,
      names && JSON.stringify(names),
      WEIR.principalName,
    ]);
    if (added.length === 0) return;
    await this.audit.recordChange(WEIR, {
      action: 'PROPAGATE MASK',
      object: auditObjectOf(securable),
      after: { name, column: formatName(column.path), mask, fromTableId: source.tableId },
    });
  }
}
