import type { LineageEdge } from './lineage-edge.js';
import type { LineageGraph } from './lineage-graph.js';
import type { LineageNode } from './visibility.js';

type Drawn = Pick<LineageGraph, 'start' | 'edges'>;

/** Boxes are numbered, so no name ever stands outside quotes. */
function layout({ start, edges }: Drawn): { boxes: string[]; arrows: [number, number, LineageEdge][] } {
  const places = new Map<string, number>();
  const boxes: string[] = [];
  const box = (node: LineageNode, column: string | null): number => {
    const key = `${node.id} ${column}`;
    const name = node.name ?? 'hidden';
    if (!places.has(key)) places.set(key, boxes.push(column === null ? name : `${name}.${column}`) - 1);
    return places.get(key)!;
  };
  if (edges.length === 0) box(start, null);
  const arrows = edges.map((edge): [number, number, LineageEdge] => [
    box(edge.source, edge.sourceColumn),
    box(edge.target, edge.targetColumn),
    edge,
  ]);
  return { boxes, arrows };
}

const labelOf = ({ evidence }: LineageEdge): string =>
  evidence === 'OBSERVED' ? 'OBSERVED, a guess' : evidence;
const isDashed = ({ evidence, use }: LineageEdge): boolean => evidence === 'OBSERVED' || use === 'INDIRECT';

export function toMermaid(graph: Drawn): string {
  const { boxes, arrows } = layout(graph);
  const escaped = (text: string): string =>
    text.replaceAll(/[^\p{L}\p{N} ._/:-]/gu, (character) => `#${character.codePointAt(0)};`);
  return [
    'flowchart LR',
    ...boxes.map((text, at) => `  n${at}["${escaped(text)}"]`),
    ...arrows.map(
      ([from, to, edge]) => `  n${from} ${isDashed(edge) ? '-.->' : '-->'}|${labelOf(edge)}| n${to}`,
    ),
  ].join('\n');
}

export function toDot(graph: Drawn): string {
  const { boxes, arrows } = layout(graph);
  const escaped = (text: string): string =>
    text
      .replaceAll(/["\\]/g, '\\$&')
      .replaceAll('&', '&amp;')
      .replaceAll(/\p{Cc}/gu, ' ');
  return [
    'digraph lineage {',
    '  rankdir=LR; node [shape=box];',
    ...boxes.map((text, at) => `  n${at} [label="${escaped(text)}"];`),
    ...arrows.map(
      ([from, to, edge]) =>
        `  n${from} -> n${to} [label="${labelOf(edge)}"${isDashed(edge) ? ', style=dashed' : ''}];`,
    ),
    '}',
  ].join('\n');
}
