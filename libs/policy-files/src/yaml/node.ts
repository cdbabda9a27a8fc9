import type { Position } from '#lib/errors';
import type { Place } from './problems.js';

/** A YAML value with aliases resolved. Every scalar is text: `NO`, `007` and `2024-01-01` stay as written. */
export type YamlNode = Text | List | Mapping;

export interface Text extends Place {
  readonly kind: 'text';
  readonly text: string;
  /** Nothing, or an unquoted `null` or `~`. */
  readonly empty: boolean;
}

export interface List extends Place {
  readonly kind: 'list';
  readonly items: readonly YamlNode[];
}

export interface Mapping extends Place {
  readonly kind: 'mapping';
  readonly entries: readonly Entry[];
}

export type Entry = readonly [key: Text, value: YamlNode];

export function isEmpty(node: YamlNode | undefined): boolean {
  return !node || (node.kind === 'text' && node.empty);
}

/** Where a position in a scalar's value lies in the file, past its quotes, folds and indentation. */
export function placeWithin(node: Text, position: Position | undefined): Place {
  if (!position) return node;
  const { file } = node;
  const lines = node.text.split('\n');
  const upToIt = [...lines.slice(0, position.line - 1), lines[position.line - 1]?.slice(0, position.column)];
  const opening = file.text.charAt(node.offset);
  let offset = '|>'.includes(opening)
    ? file.text.indexOf('\n', node.offset)
    : node.offset - Number(!`"'`.includes(opening));
  for (const character of upToIt.join('').replaceAll(/\s/g, '')) {
    offset = file.text.indexOf(character, offset + 1);
    if (offset < 0) return node;
  }
  return { file, offset: Math.max(offset, node.offset) };
}
