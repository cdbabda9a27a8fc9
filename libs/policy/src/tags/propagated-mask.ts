import type { Mask, NameBindings } from '../policies/policy.js';

/** What a mask does, as it is stored. */
export interface MaskDefinition {
  readonly columnId: string | null;
  readonly mask: Mask['kind'] | null;
  readonly maskCount: number | null;
  readonly expression: string | null;
  readonly names: NameBindings | null;
}

/**
 * What a column's mask becomes on a column made from it. It is NULL where the copy lacks what the mask reads,
 * and for HASH in another catalog, whose key the mask's author has no right to.
 */
export function propagatedMask(
  source: MaskDefinition,
  columnId: string,
  isSameCatalog: boolean,
): MaskDefinition {
  const { mask, maskCount, expression, names } = source;
  const read = names?.columns ?? [];
  const readsOthers =
    read.some(([, id]) => id !== source.columnId) || /column_(tagged|matching)/i.test(expression ?? '');
  if (readsOthers || (mask === 'HASH' && !isSameCatalog))
    return { columnId, mask: 'NULL', maskCount: null, expression: null, names: null };
  const columns = read.map(([name]) => [name, columnId] as const);
  return { columnId, mask, maskCount, expression, names: names && { ...names, columns } };
}
