import dagre from '@dagrejs/dagre';
import type { DatasetFragment, FlowFragment } from '../api/generated';

export const BOX = { width: 176, height: 54 };
/** Beyond this, reducing crossings takes longer than it is worth. */
const MOST_EDGES_TO_UNTANGLE = 250;

export interface Box {
  readonly dataset: DatasetFragment;
  /** Those on the traced column's way. */
  readonly columns: Set<string>;
  position: { x: number; y: number };
}

/** Every flow from one dataset to another. */
export interface Arrow {
  readonly id: string;
  readonly source: string;
  readonly target: string;
  readonly flows: FlowFragment[];
}

export function arrowIdOf({ source, target }: Pick<FlowFragment, 'source' | 'target'>): string {
  return JSON.stringify([source.id, target.id]);
}

/** Places the datasets from left to right, in the direction of the data. */
export function layOut(
  start: DatasetFragment,
  flows: readonly FlowFragment[],
): { boxes: Box[]; arrows: Arrow[] } {
  const boxes = new Map<string, Box>();
  const arrows = new Map<string, Arrow>();
  const note = (dataset: DatasetFragment, column: string | null): void => {
    const box = boxes.get(dataset.id) ?? { dataset, columns: new Set<string>(), position: { x: 0, y: 0 } };
    if (column) box.columns.add(column);
    boxes.set(dataset.id, box);
  };
  note(start, null);
  for (const flow of flows) {
    note(flow.source, flow.sourceColumn);
    note(flow.target, flow.targetColumn);
    const id = arrowIdOf(flow);
    const arrow = arrows.get(id) ?? { id, source: flow.source.id, target: flow.target.id, flows: [] };
    arrow.flows.push(flow);
    arrows.set(id, arrow);
  }

  const isLarge = arrows.size > MOST_EDGES_TO_UNTANGLE;
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({
    rankdir: 'LR',
    nodesep: 20,
    ranksep: 84,
    ranker: isLarge ? 'tight-tree' : 'network-simplex',
  });
  for (const id of boxes.keys()) graph.setNode(id, { ...BOX });
  for (const { source, target } of arrows.values()) graph.setEdge(source, target, {});
  dagre.layout(graph, { disableOptimalOrderHeuristic: isLarge });
  for (const [id, box] of boxes) {
    const { x, y } = graph.node(id);
    box.position = { x: x - BOX.width / 2, y: y - BOX.height / 2 };
  }
  return { boxes: [...boxes.values()], arrows: [...arrows.values()] };
}
