import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { columnsOverlap } from '../datasets/dataset.js';
import { EVIDENCE } from '../edges/edge.js';
import { FirstHarvest } from '../harvest/first-harvest.js';
import { guessedNodes } from '../observed/guessed-nodes.js';
import { ObservedMoves } from '../observed/observed-moves.js';
import { edgeOf, type LineageEdge } from './lineage-edge.js';
import { LineageGraph, type FoundStep } from './lineage-graph.js';
import { sidesOf, type EdgeFilter } from './edge-sql.js';
import { batchFolder } from './micro-batches.js';
import { GraphMoves } from './moves.js';
import { LineageVisibility, type LineageNode } from './visibility.js';
import { StartingPoints, type Endpoint } from './starting-points.js';
import { MOST_DEPTH, positionKey, walk, type Move, type Moves, type Position } from './walk.js';

export interface LineageQuery extends Endpoint, EdgeFilter {
  readonly version?: number | undefined;
  readonly depth?: number | undefined;
}

/** Where a graph stops although the data's way does not. */
export interface LineageGaps {
  /** Those from which more depth would lead on. */
  readonly cutOff: readonly LineageNode[];
  /** For a column: the edges beside its way that name no columns, so that it may go along them. */
  readonly withoutColumns: readonly LineageEdge[];
}

const ACTION = 'SHOW LINEAGE';

/** Answers questions about the graph. Nodes that the caller may not see are crossed, and shown as placeholders. */
@Injectable()
export class Lineage {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly starts: StartingPoints,
    private readonly moves: GraphMoves,
    private readonly observed: ObservedMoves,
    private readonly visibility: LineageVisibility,
    private readonly firstHarvest: FirstHarvest,
  ) {}

  /** Without a page, gives all edges. */
  async graph(caller: Caller, query: LineageQuery, page?: PageRequest): Promise<LineageGraph> {
    const graph = await this.knownGraph(caller, query, page);
    const mayBeEarly = graph.isEmpty && (await this.firstHarvest.ensure(caller, query.address));
    return mayBeEarly ? this.knownGraph(caller, query, page) : graph;
  }

  private knownGraph(caller: Caller, query: LineageQuery, page?: PageRequest): Promise<LineageGraph> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const { limit, after = '0' } = page ? pageBounds(page) : { limit: Infinity };
      if (!/^\d{1,9}$/.test(after))
        throw new WeirError('INVALID_ARGUMENT', 'The cursor is not one of a lineage query');
      const offset = Number(after);
      const { id, column } = await this.starts.find(subject, query);
      const found: FoundStep[] = [];
      const start = { id, column, version: query.version };
      const stepsOf =
        query.version === undefined ? (level: Move[]) => level.map(({ step }) => step) : batchFolder();
      const levels: Move[][] = [];
      for await (const level of walk([start], this.movesFor(subject, query), depthOf(query))) {
        const depth = levels.push(level);
        for (const step of stepsOf(level)) found.push({ step, depth });
        if (found.length > offset + limit) break;
      }
      const shown = found.slice(offset, offset + limit);
      const end: Page<number> = toPage([offset + shown.length], 1, String);
      return this.show(subject, start, shown, ([] as Move[]).concat(...levels), {
        hasNextPage: found.length > offset + limit,
        endCursor: end.cursors[0] ?? null,
      });
    });
  }

  gaps(caller: Caller, query: LineageQuery): Promise<LineageGaps> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const { id, column } = await this.starts.find(subject, query);
      const most = depthOf(query);
      const depths = new Map([[id, 0]]);
      const cutOff = new Set<string>();
      let depth = 0;
      const start = { id, column, version: query.version };
      for await (const level of walk([start], this.movesFor(subject, query, most + 1), most + 1)) {
        depth++;
        for (const { from, to } of level) {
          if (depth > most) cutOff.add(from.id);
          else if (to && !depths.has(to.id)) depths.set(to.id, depth);
        }
      }
      const reached = [...depths.keys()].map((each) => ({ id: each }));
      const bare = column
        ? await this.observed.steps(subject, query, (filter) => this.moves.withoutColumns(reached, filter))
        : [];
      const ends = bare.flatMap(({ sourceId, targetId }) => [sourceId, targetId]);
      const visible = await this.visibility.of(subject, [...cutOff, ...ends]);
      const [near] = sidesOf(query.direction);
      return {
        cutOff: [...cutOff].map((each) => visible.node(each)),
        withoutColumns: bare.map((step) => edgeOf(step, (depths.get(step[`${near}Id`]) ?? 0) + 1, visible)),
      };
    });
  }

  /** One of the shortest ways by which data goes from one to the other, with a guess only where no other leads there. */
  path(
    caller: Caller,
    from: Endpoint,
    to: Endpoint,
    filter: Omit<EdgeFilter, 'direction'> = {},
  ): Promise<LineageGraph> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      if (to.column && !from.column)
        throw new WeirError('INVALID_ARGUMENT', 'A path to a column must start from a column');
      const { id, column } = await this.starts.find(subject, from);
      const goal = await this.starts.find(subject, to);
      const wayBy = (evidence: EdgeFilter['evidence']): Promise<Move[]> =>
        shortestWay(
          { id, column },
          goal,
          this.movesFor(subject, { ...from, ...filter, evidence, direction: 'DOWNSTREAM' }),
        );
      const { evidence = EVIDENCE } = filter;
      let moves = await wayBy(evidence);
      if (moves.some(({ step }) => step.evidence === 'OBSERVED')) {
        const known = await wayBy(evidence.filter((each) => each !== 'OBSERVED'));
        if (known.length > 0) moves = known;
      }
      const shown = moves.map(({ step }, index) => ({ step, depth: index + 1 }));
      return this.show(subject, { id, column }, shown, moves, { hasNextPage: false, endCursor: null });
    });
  }

  private movesFor(subject: Subject, query: LineageQuery, depth = depthOf(query)): Moves {
    const { column, version } = query;
    if (column && version !== undefined)
      throw new WeirError('INVALID_ARGUMENT', 'Ask for the lineage of a column or of a version, not both');
    if (column) return this.moves.ofColumns(query);
    return this.observed.moves(subject, query, (filter) =>
      version === undefined ? this.moves.ofNodes(filter, depth) : this.moves.ofVersions(filter),
    );
  }

  private async show(
    subject: Subject,
    start: Position,
    found: readonly FoundStep[],
    moves: readonly Move[],
    pageInfo: LineageGraph['pageInfo'],
  ): Promise<LineageGraph> {
    const ids = [start.id];
    for (const { step } of found) ids.push(step.sourceId, step.targetId);
    const visible = await (start.column
      ? this.visibility.withColumns(subject, ids)
      : this.visibility.of(subject, ids));
    return new LineageGraph(found, visible, visible.node(start.id), guessedNodes(start, moves), pageInfo);
  }
}

function depthOf({ depth = MOST_DEPTH }: LineageQuery): number {
  if (Number.isInteger(depth) && depth >= 1 && depth <= MOST_DEPTH) return depth;
  throw new WeirError('INVALID_ARGUMENT', `The depth must be from 1 to ${MOST_DEPTH}`);
}

async function shortestWay(start: Position, goal: Position, moves: Moves): Promise<Move[]> {
  const reachedBy = new Map<string, Move | undefined>([[positionKey(start), undefined]]);
  for await (const level of walk([start], moves, MOST_DEPTH)) {
    for (const move of level) {
      const { to } = move;
      if (to?.id === goal.id && (!goal.column || columnsOverlap(goal.column, to.column ?? ''))) {
        const way: Move[] = [];
        for (let last: Move | undefined = move; last; last = reachedBy.get(positionKey(last.from)))
          way.unshift(last);
        return way;
      }
      if (to && !reachedBy.has(positionKey(to))) reachedBy.set(positionKey(to), move);
    }
  }
  return [];
}
