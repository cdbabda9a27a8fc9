import { edgeOf, type LineageEdge } from './lineage-edge.js';
import type { LineageNode, VisibleNodes } from './visibility.js';
import type { Step } from './walk.js';

export interface FoundStep {
  readonly step: Step;
  readonly depth: number;
}

/** One page of a walk, as one caller may know it. */
export class LineageGraph {
  #edges: LineageEdge[] | undefined;
  readonly #found: readonly FoundStep[];
  readonly #visible: VisibleNodes;

  constructor(
    found: readonly FoundStep[],
    visible: VisibleNodes,
    readonly start: LineageNode,
    /** The ids of the nodes that only a way with an OBSERVED edge leads to. */
    readonly guessed: ReadonlySet<string>,
    readonly pageInfo: { readonly hasNextPage: boolean; readonly endCursor: string | null },
  ) {
    this.#found = found;
    this.#visible = visible;
  }

  get isEmpty(): boolean {
    return this.#found.length === 0;
  }

  /** Nearest first. */
  get edges(): readonly LineageEdge[] {
    return (this.#edges ??= this.#found.map(({ step, depth }) => edgeOf(step, depth, this.#visible)));
  }

  /** The start, and then the ends of the edges in their order. */
  get allNodes(): LineageNode[] {
    return this.#visible.all();
  }
}
