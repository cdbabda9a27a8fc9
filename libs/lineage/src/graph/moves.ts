import { Injectable } from '@nestjs/common';
import { Database } from '#lib/store';
import { EVIDENCE, linksAt, type ColumnLink, type Direction, type Evidence } from '../edges/edge.js';
import {
  MOST_EDGES,
  positionKey,
  tooManyEdges,
  type Move,
  type Moves,
  type Position,
  type Step,
} from './walk.js';

export interface EdgeFilter {
  readonly direction: Direction;
  readonly evidence?: readonly Evidence[] | undefined;
  /** Inclusive. */
  readonly since?: Date | undefined;
  /** Exclusive. */
  readonly until?: Date | undefined;
  /** For columns: also those that only filter, join, group or order. */
  readonly indirect?: boolean | undefined;
  /** For versions: also later versions downstream, and earlier ones upstream. */
  readonly cumulative?: boolean | undefined;
}

type Side = 'source' | 'target';
type VersionRow = Step & {
  at: number;
  position: number;
  standing: boolean;
  from: number;
  until: number | null;
};

const sidesOf = (direction: Direction): [near: Side, far: Side] =>
  direction === 'DOWNSTREAM' ? ['source', 'target'] : ['target', 'source'];
const millis = (time: string): string => `round(date_part('epoch', ${time}) * 1000)`;

const EDGE = `e.source_id AS "sourceId", e.target_id AS "targetId", e.evidence, e.job, e.reported_by AS "reportedBy"`;
const IN_TIME = `($3::timestamptz IS NULL OR f.at >= $3 OR e.standing) AND ($4::timestamptz IS NULL OR f.at < $4)`;

/** The version that a table had at a time, going by its harvested commits. */
const versionAt = (table: string, time: string): string =>
  `(SELECT version FROM harvested_commits WHERE table_id = ${table} AND at <= ${time} ORDER BY at DESC, version DESC LIMIT 1)`;

/** The ways on from a level of a walk, each in one query. It checks no access. */
@Injectable()
export class GraphMoves {
  constructor(private readonly database: Database) {}

  ofNodes(filter: EdgeFilter): Moves {
    const [near, far] = sidesOf(filter.direction);
    return async (frontier) =>
      (await this.edgesAt<Step>(frontier, filter, '')).map((step) => ({
        key: step.sourceId + step.targetId + step.evidence,
        step,
        from: { id: step[`${near}Id`] },
        to: { id: step[`${far}Id`] },
      }));
  }

  ofColumns(filter: EdgeFilter): Moves {
    const [near, far] = sidesOf(filter.direction);
    return async (frontier) => {
      const positions = new Map<string, Position[]>(frontier.map(({ id }) => [id, []]));
      for (const position of frontier) positions.get(position.id)?.push(position);
      const edges = await this.edgesAt<Step & { columns: ColumnLink[] }>(frontier, filter, ', e.columns');
      return edges.flatMap(({ columns, ...edge }) => {
        const links = filter.indirect ? columns : columns.filter(([, , use]) => use !== 'INDIRECT');
        return (positions.get(edge[`${near}Id`]) ?? []).flatMap((from) =>
          linksAt(links, from.column ?? '', filter.direction).map(
            ([sourceColumn, targetColumn, use]): Move => {
              const column = far === 'source' ? sourceColumn : targetColumn;
              return {
                key: [edge.sourceId, edge.targetId, sourceColumn, targetColumn, edge.evidence, use].join(),
                step: { ...edge, sourceColumn, targetColumn, use },
                from,
                to: column === null ? undefined : { id: edge[`${far}Id`], column },
              };
            },
          ),
        );
      });
    };
  }

  /** Where a flow names no version, it is taken to have met the one that was current at its time. */
  ofVersions(filter: EdgeFilter): Moves {
    const [near, far] = sidesOf(filter.direction);
    const [from, until] = [!filter.cumulative || near === 'source', !filter.cumulative || near === 'target'];
    const compare = filter.cumulative ? (near === 'source' ? '>=' : '<=') : '=';
    const sql = `
      WITH here AS (
        SELECT p.*, coalesce(c.at, to_timestamp(p.start / 1000)) AS since,
          coalesce((SELECT at FROM harvested_commits WHERE table_id = p.id AND line = h.line AND version = p.version + 1),
                   to_timestamp(p.finish / 1000)) AS until,
          (SELECT at FROM harvested_commits WHERE table_id = p.id AND line = h.line AND h.line > 1 ORDER BY version LIMIT 1) AS born
        FROM json_to_recordset($1) AS p(position int, id uuid, version bigint, start float8, finish float8)
        LEFT JOIN harvests h ON h.table_id = p.id
        LEFT JOIN harvested_commits c ON c.table_id = p.id AND c.line = h.line AND c.version = p.version)
      SELECT ${EDGE}, e.standing, here.position, ${millis('f.at')} AS at,
        ${millis('here.since')} AS from, ${millis('here.until')} AS until,
        coalesce(f.${near}_version, ${filter.cumulative ? `${versionAt('here.id', 'f.at')},` : ''} here.version)::float8 AS "${near}Version",
        coalesce(f.${far}_version, ${versionAt(`e.${far}_id`, 'CASE WHEN e.standing THEN here.since ELSE f.at END')})::float8 AS "${far}Version",
        f.source_version IS NULL OR f.target_version IS NULL AS inferred
      FROM here JOIN lineage_edges e ON e.${near}_id = here.id, LATERAL (
        SELECT * FROM lineage_flows WHERE edge_id = e.id AND e.standing AND e.evidence = 'WEIR'
          AND coalesce(${near}_version ${compare} here.version, true)
        UNION ALL
        SELECT * FROM lineage_flows WHERE edge_id = e.id AND NOT e.standing AND ${near}_version ${compare} here.version
        UNION ALL
        SELECT * FROM lineage_flows WHERE edge_id = e.id AND NOT e.standing AND ${near}_version IS NULL
          AND here.since IS NOT NULL ${from ? 'AND at >= here.since' : ''}
          ${until ? `AND at < coalesce(here.until, 'infinity')` : ''}) f
      WHERE e.evidence = ANY($2) AND ${IN_TIME} AND (e.standing OR f.at >= coalesce(here.born, '-infinity'))`;
    return async (all) => {
      const frontier = filter.cumulative ? outermost(all, filter.direction) : all;
      const here = frontier.map(({ id, version, window }, position) => ({
        position,
        id,
        version,
        start: window?.[0],
        finish: window?.[1],
      }));
      return (await this.rows<VersionRow>(sql, JSON.stringify(here), filter)).map((step) => {
        const version = step[`${far}Version`];
        const window = step.standing ? ([step.from, step.until] as const) : ([step.at, step.at + 1] as const);
        const to = { id: step[`${far}Id`], version, window: version === null ? window : undefined };
        const key = `${step[`${near}Id`]} ${step[`${near}Version`]} ${positionKey(to)} ${step.evidence}`;
        return { key, step, from: frontier[step.position]!, to };
      });
    };
  }

  private edgesAt<Row extends Step>(
    frontier: readonly Position[],
    filter: EdgeFilter,
    more: string,
  ): Promise<Row[]> {
    const [near] = sidesOf(filter.direction);
    const isTimed = filter.since !== undefined || filter.until !== undefined;
    const flow = isTimed ? 'f' : 'e';
    return this.rows(
      `SELECT ${EDGE}, ${millis(`${flow}.at`)} AS at, ${flow}.source_version::float8 AS "sourceVersion",
         ${flow}.target_version::float8 AS "targetVersion" ${more}
       FROM lineage_edges e
       ${isTimed ? `, LATERAL (SELECT * FROM lineage_flows f WHERE edge_id = e.id AND ${IN_TIME} ORDER BY at DESC LIMIT 1) f` : ''}
       WHERE e.${near}_id = ANY($1::uuid[]) AND e.evidence = ANY($2)`,
      `{${[...new Set(frontier.map(({ id }) => id))].join()}}`,
      filter,
    );
  }

  private async rows<Row extends Step>(
    sql: string,
    frontier: string,
    { evidence = EVIDENCE, since, until }: EdgeFilter,
  ): Promise<Row[]> {
    const times = sql.includes(IN_TIME) ? [since, until] : [];
    const rows = await this.database.query<Row>(`${sql} LIMIT ${MOST_EDGES + 1}`, [
      frontier,
      evidence,
      ...times,
    ]);
    if (rows.length > MOST_EDGES) throw tooManyEdges();
    return withoutEchoes(rows);
  }
}

/** Of each node, the one position whose later (or earlier) versions take in all the others. */
function outermost(positions: readonly Position[], direction: Direction): Position[] {
  const rank = ({ version, window }: Position): number =>
    (direction === 'DOWNSTREAM' ? 1 : -1) * (version ?? window?.[0] ?? 0);
  const sorted = positions.toSorted((a, b) => rank(b) - rank(a));
  return [
    ...new Map(sorted.map((position) => [`${position.id} ${position.version === null}`, position])).values(),
  ];
}

/** Weir's own commits name their inputs too, which adds nothing to what it knows first-hand. */
function withoutEchoes<Row extends Step>(rows: Row[]): Row[] {
  const commitOf = (row: Row): string => `${row.sourceId} ${row.targetId} ${row.targetVersion}`;
  const own = new Set(rows.filter(({ evidence }) => evidence === 'WEIR').map(commitOf));
  return own.size > 0
    ? rows.filter((row) => row.evidence !== 'COMMIT_INFO' || !own.has(commitOf(row)))
    : rows;
}
