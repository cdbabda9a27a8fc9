import { positionKey, type Position } from './walk.js';

export interface Hop {
  readonly from: Position;
  readonly to: Position;
}

/** All that lies downstream of some positions, loaded once so that each can be followed by itself. */
export class DownstreamGraph {
  private constructor(private readonly hops: ReadonlyMap<string, readonly Hop[]>) {}

  static async from(
    starts: readonly Position[],
    next: (frontier: readonly Position[]) => Promise<Hop[]>,
  ): Promise<DownstreamGraph> {
    const hops = new Map<string, Hop[]>();
    const isNew = (position: Position): boolean =>
      !hops.has(positionKey(position)) && Boolean(hops.set(positionKey(position), []));
    for (let frontier = starts.filter(isNew); frontier.length > 0;) {
      const found = await next(frontier);
      for (const hop of found) hops.get(positionKey(hop.from))?.push(hop);
      frontier = found.map(({ to }) => to).filter(isNew);
    }
    return new DownstreamGraph(hops);
  }

  get nodeIds(): string[] {
    return [...new Set([...this.hops.values()].flat().map(({ to }) => to.id))];
  }

  /** The first hop to each position that the start leads to. The trail ends before a position that is not `open`. */
  of(start: Position, open: (position: Position) => boolean = () => true): Hop[] {
    const reached = new Map([[positionKey(start), { from: start, to: start }]]);
    for (const key of reached.keys()) {
      for (const hop of this.hops.get(key) ?? [])
        if (!reached.has(positionKey(hop.to)) && open(hop.to)) reached.set(positionKey(hop.to), hop);
    }
    return [...reached.values()].slice(1);
  }
}
