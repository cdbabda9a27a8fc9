import { Injectable } from '@nestjs/common';
import { revealsValues } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { KNOWN_EVIDENCE, linksAt, type ColumnLink, type Direction, type Evidence } from '../edges/edge.js';
import type { Hop } from './downstream-graph.js';
import {
  edgesOf,
  edgesWithin,
  IN_TIME,
  sidesOf,
  stepsIn,
  versionMoves,
  type EdgeFilter,
  type EdgeLists,
} from './edge-sql.js';
import {
  MOST_DEPTH,
  MOST_EDGES,
  positionKey,
  tooManyEdges,
  type Move,
  type Moves,
  type Position,
  type Step,
} from './walk.js';

type VersionRow = Step & {
  at: number;
  position: number;
  standing: boolean;
  from: number;
  until: number | null;
};

const MOST_IN_SMALL_GRAPH = 3000;

const idsOf = (positions: readonly Position[]): string =>
  `{${[...new Set(positions.map(({ id }) => id))].join()}}`;

/** The ways on from a level of a walk, each in one query. It checks no access. */
@Injectable()
export class GraphMoves {
  constructor(private readonly database: Database) {}

  /** For one walk of at most that depth. A small graph is fetched whole, and a large one level by level. */
  ofNodes(filter: EdgeFilter, depth = MOST_DEPTH): Moves {
    const [near, far] =
      filter.direction === 'DOWNSTREAM'
        ? (['sourceId', 'targetId'] as const)
        : (['targetId', 'sourceId'] as const);
    let whole: Promise<Map<string, Step[]> | undefined> | undefined;
    return async (frontier) => {
      const known = await (whole ??= this.smallGraph(frontier, filter, depth));
      const steps: Step[] = known ? [] : await this.edgesAt<Step>(frontier, filter, '');
      // A loop, since flatMap takes several times as long.
      if (known) for (const { id } of frontier) steps.push(...(known.get(id) ?? []));
      return steps.map((step) => ({
        key: [step.sourceId, step.targetId, step.evidence].join(),
        step,
        from: { id: step[near] },
        to: { id: step[far] },
      }));
    };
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
            ([sourceColumn, targetColumn, use, reveals]): Move => {
              const column = far === 'source' ? sourceColumn : targetColumn;
              return {
                key: [edge.sourceId, edge.targetId, sourceColumn, targetColumn, edge.evidence, use].join(),
                step: { ...edge, sourceColumn, targetColumn, use, reveals },
                from,
                to: column === null ? undefined : { id: edge[`${far}Id`], column },
              };
            },
          ),
        );
      });
    };
  }

  /** The edges at the frontier between datasets for which no evidence names a column. A column's walk misses them. */
  async withoutColumns(frontier: readonly Position[], filter: EdgeFilter): Promise<Step[]> {
    const edges = await this.edgesAt<Step & { bare: boolean }>(
      frontier,
      filter,
      `, e.columns = '[]' AS bare`,
    );
    const pairOf = ({ sourceId, targetId }: Step): string => `${sourceId} ${targetId}`;
    const known = new Set(edges.filter(({ bare }) => !bare).map(pairOf));
    return edges.filter((edge) => edge.sourceId !== edge.targetId && !known.has(pairOf(edge)));
  }

  /** To the columns that hold a column's values, or values that give them away. */
  async ofValues(frontier: readonly Position[], evidence?: readonly Evidence[]): Promise<Hop[]> {
    const moves = await this.ofColumns({ direction: 'DOWNSTREAM', indirect: true, evidence })(frontier);
    return moves.flatMap(({ from, to, step: { use = 'INDIRECT', reveals } }) =>
      to && revealsValues({ use, reveals }) ? { from, to } : [],
    );
  }

  /** Where a flow names no version, it is taken to have met the one that was current at its time. */
  ofVersions(filter: EdgeFilter): Moves {
    const [near, far] = sidesOf(filter.direction);
    const sql = versionMoves(filter);
    return async (all) => {
      const frontier = filter.cumulative ? outermost(all, filter.direction) : all;
      const here = frontier.map(({ id, version, window }, position) => ({
        position,
        id,
        version,
        start: window?.[0],
        finish: window?.[1],
      }));
      return (await this.all<VersionRow>(sql, JSON.stringify(here), filter)).map((step) => {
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
    const edges = edgesOf('node', { ...filter, withoutDetails: false }, more);
    const sql = `SELECT edge.* FROM unnest($1::uuid[]) node, LATERAL (${edges}) edge`;
    return this.all(sql, idsOf(frontier), filter);
  }

  /** By the node that each edge leads on from. Undefined where there are too many. */
  private async smallGraph(
    start: readonly Position[],
    filter: EdgeFilter,
    depth: number,
  ): Promise<Map<string, Step[]> | undefined> {
    const [near] = sidesOf(filter.direction);
    const sql = edgesWithin(depth, MOST_IN_SMALL_GRAPH + 1, filter);
    const levels = await this.rows<EdgeLists>(sql, idsOf(start), filter);
    const steps = ([] as Step[]).concat(...levels.map(stepsIn));
    if (steps.length > MOST_IN_SMALL_GRAPH) return undefined;
    const byNode = new Map<string, Step[]>();
    const side = `${near}Id` as const;
    for (const step of withoutEchoes(steps))
      if (!byNode.get(step[side])?.push(step)) byNode.set(step[side], [step]);
    return byNode;
  }

  private async all<Row extends Step>(sql: string, frontier: string, filter: EdgeFilter): Promise<Row[]> {
    const rows = await this.rows<Row>(`${sql} LIMIT ${MOST_EDGES + 1}`, frontier, filter);
    if (rows.length > MOST_EDGES) throw tooManyEdges();
    return withoutEchoes(rows);
  }

  private rows<Row>(
    sql: string,
    frontier: string,
    { evidence = KNOWN_EVIDENCE, since, until }: EdgeFilter,
  ): Promise<Row[]> {
    return this.database.query<Row>(sql, [
      frontier,
      evidence,
      ...(sql.includes(IN_TIME) ? [since, until] : []),
    ]);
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
