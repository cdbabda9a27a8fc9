import type { DataType, Field } from '#lib/expr';
import { physicalNameOf } from '../../schema/schema-json.js';

/** A column, or a field nested in structs, that is no struct itself. Statistics are kept for these. */
export interface Leaf {
  readonly path: readonly string[];
  readonly physicalPath: readonly string[];
  readonly type: DataType;
}

export function leavesOf(fields: readonly Field[]): Leaf[] {
  return fields.flatMap((field) => {
    const { name, type } = field;
    const inner = type.kind === 'struct' ? leavesOf(type.fields) : [{ path: [], physicalPath: [], type }];
    return inner.map((leaf) => ({
      type: leaf.type,
      path: [name, ...leaf.path],
      physicalPath: [physicalNameOf(field), ...leaf.physicalPath],
    }));
  });
}

/** Whether `path` is `prefix` or lies within it, in any case. */
export function startsWith(path: readonly string[], prefix: readonly string[]): boolean {
  return prefix.length > 0 && prefix.every((part, i) => part.toLowerCase() === path[i]?.toLowerCase());
}

/** Reads a list such as ``a, `b c`.d``. */
export function parseColumnList(text: string): string[][] {
  return (text.match(/(`[^`]*`|[^,`])+/g) ?? []).map((name) =>
    (name.match(/(`[^`]*`)+|[^.`\s]+/g) ?? []).map((part) =>
      part.replace(/^`|`$/g, '').replaceAll('``', '`'),
    ),
  );
}
