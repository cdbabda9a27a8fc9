import { WeirError } from '#lib/errors';
import type { ColumnUse } from '#lib/sql';
import type { Evidence } from '../edges/edge.js';

export const MOST_DEPTH = 100;
export const MOST_EDGES = 100_000;

/** Where a walk stands: at a node, one of its columns or one of its versions. */
export interface Position {
  readonly id: string;
  readonly column?: string | undefined;
  readonly version?: number | null | undefined;
  /** For a view, which has no versions: the times at which it gave the version that the walk came from. */
  readonly window?: readonly [from: number, until: number | null] | undefined;
}

/** An edge as a walk crosses it. */
export interface Step {
  readonly sourceId: string;
  readonly targetId: string;
  readonly evidence: Evidence;
  readonly job: string | null;
  readonly reportedBy: string | null;
  /** Milliseconds since 1970. */
  readonly at: number;
  readonly sourceVersion: number | null;
  readonly targetVersion: number | null;
  readonly inferred?: boolean | undefined;
  /** These three are known to a walk by version. */
  readonly standing?: boolean | undefined;
  readonly isBatch?: boolean | undefined;
  /** Where the step is the first of a stream's micro-batches and stands for them all. */
  readonly last?: Step | undefined;
  readonly sourceColumn?: string | undefined;
  readonly targetColumn?: string | null | undefined;
  readonly use?: ColumnUse | undefined;
  readonly reveals?: boolean | undefined;
}

export interface Move {
  /** Equal for moves that say the same thing. */
  readonly key: string;
  readonly step: Step;
  readonly from: Position;
  /** Absent where the trail ends. */
  readonly to: Position | undefined;
}

export type Moves = (frontier: readonly Position[]) => Promise<Move[]>;

export function positionKey({ id, column, version, window }: Position): string {
  return column === undefined && version === undefined ? id : `${id} ${column} ${version} ${window}`;
}

export function tooManyEdges(): WeirError {
  return new WeirError('LIMIT_EXCEEDED', `A lineage query follows at most ${MOST_EDGES} edges`, {
    suggestion: 'Ask for less depth, a shorter time or fewer kinds of evidence.',
  });
}

function byKeyThenLatest(a: Move, b: Move): number {
  if (a.key === b.key) return b.step.at - a.step.at;
  return a.key < b.key ? -1 : 1;
}

/**
 * Breadth first, one level at a time and in a fixed order. Each position is left once and each edge is crossed
 * once, so cycles end and the work does not grow with the number of paths.
 */
export async function* walk(start: readonly Position[], moves: Moves, depth: number): AsyncIterable<Move[]> {
  const visited = new Set(start.map(positionKey));
  const crossed = new Set<string>();
  let frontier = start;
  for (let level = 0; level < depth && frontier.length > 0; level++) {
    const found: Move[] = [];
    const next: Position[] = [];
    for (const move of (await moves(frontier)).toSorted(byKeyThenLatest)) {
      const { key, to } = move;
      if (crossed.size === crossed.add(key).size) continue;
      if (crossed.size > MOST_EDGES) throw tooManyEdges();
      found.push(move);
      if (to && visited.size < visited.add(positionKey(to)).size) next.push(to);
    }
    yield found;
    frontier = next;
  }
}
