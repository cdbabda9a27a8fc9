import { Injectable } from '@nestjs/common';
import type { RegisteredTable } from '#lib/catalog';
import { TableStore } from '#lib/catalog/internal';
import type { Policy } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { DownstreamGraph, type Hop } from '../graph/downstream-graph.js';
import { GraphMoves } from '../graph/moves.js';
import type { Position } from '../graph/walk.js';
import { filtersOf, isFilteredLike, isMaskedLike, masksOf } from './coverage.js';

/** Data that a policy protects in one table and not in another. */
export interface Escape {
  readonly kind: Policy['kind'];
  readonly source: Position;
  /** For a mask, it has no column where lineage does not say which columns were read. */
  readonly copy: Position;
}

const GOVERNED_SOURCES = `
  SELECT o.id FROM securables o JOIN securables s ON s.id = o.parent_id
  WHERE o.kind = 'TABLE' AND o.id IN (SELECT source_id FROM lineage_edges)
    AND EXISTS (SELECT FROM policies WHERE securable_id IN (o.id, s.id, s.parent_id)) ORDER BY 1`;

/** `untraced` pairs have no column lineage, so anything may have gone across. The others carry single rows' values. */
const TABLE_HOPS = `
  SELECT source_id AS source, target_id AS target, bool_and(columns = '[]' AND evidence <> 'WEIR') AS untraced
  FROM lineage_edges WHERE source_id = ANY($1::uuid[]) AND source_id <> target_id GROUP BY 1, 2
  HAVING bool_and(columns = '[]' AND evidence <> 'WEIR') OR bool_or(EXISTS (
    SELECT FROM jsonb_array_elements(columns) link
    WHERE link ->> 1 IS NOT NULL AND coalesce((link ->> 3)::boolean, link ->> 2 <> 'INDIRECT')))`;

/** Finds the copies that masks and row filters do not reach. It checks no access, and runs inside a read. */
@Injectable()
export class Escapes {
  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly moves: GraphMoves,
  ) {}

  async all(): Promise<Escape[]> {
    const ids = (await this.database.query<{ id: string }>(GOVERNED_SOURCES)).map(({ id }) => id);
    const escapes: Escape[][] = [];
    while (ids.length > 0) {
      const sources = await this.tables.byIds(ids.splice(0, 500));
      escapes.push(await this.fromMasks(sources), await this.fromFilters(sources));
    }
    return escapes.flat();
  }

  private async fromMasks(tables: readonly RegisteredTable[]): Promise<Escape[]> {
    const starts = tables.flatMap((table) =>
      masksOf(table).map(({ mask, column }) => ({ mask, source: { id: table.securable.id, column } })),
    );
    const downstream = await DownstreamGraph.from(
      starts.map(({ source }) => source),
      async (frontier) => [
        ...(await this.moves.ofValues(frontier.filter(({ column }) => column))),
        ...(await this.tableHops(frontier)),
      ],
    );
    const masks = new Map(
      (await this.tables.byIds(downstream.nodeIds)).map((table) => [table.securable.id, masksOf(table)]),
    );
    return starts.flatMap(({ mask, source }) =>
      downstream.of(source).flatMap(({ to: copy }): Escape[] => {
        const own = masks.get(copy.id);
        return !own || isMaskedLike(mask, own, copy.column) ? [] : [{ kind: 'COLUMN MASK', source, copy }];
      }),
    );
  }

  private async fromFilters(tables: readonly RegisteredTable[]): Promise<Escape[]> {
    const filtered = tables.filter((table) => filtersOf(table).length > 0);
    const downstream = await DownstreamGraph.from(
      filtered.map(({ securable: { id } }) => ({ id })),
      (frontier) => this.tableHops(frontier),
    );
    const copies = new Map(
      (await this.tables.byIds(downstream.nodeIds)).map((table) => [table.securable.id, table]),
    );
    return filtered.flatMap((table) => {
      const source = { id: table.securable.id };
      return downstream.of(source).flatMap(({ to: copy }): Escape[] => {
        const made = copies.get(copy.id);
        return !made || isFilteredLike(table, made) ? [] : [{ kind: 'ROW FILTER', source, copy }];
      });
    });
  }

  /** From a column, only where its own lineage is lost. */
  private async tableHops(frontier: readonly Position[]): Promise<Hop[]> {
    const at = new Map<string, Position[]>(frontier.map(({ id }) => [id, []]));
    for (const position of frontier) at.get(position.id)?.push(position);
    const rows = await this.database.query<{ source: string; target: string; untraced: boolean }>(
      TABLE_HOPS,
      [[...at.keys()]],
    );
    return rows.flatMap(({ source, target, untraced }) =>
      (at.get(source) ?? []).flatMap((from) =>
        untraced || !from.column ? { from, to: { id: target } } : [],
      ),
    );
  }
}
