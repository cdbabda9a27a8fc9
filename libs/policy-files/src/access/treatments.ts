import { digest, formatName } from '#lib/expr';
import {
  describeMask,
  maskedValueOf,
  type Column,
  type ColumnTree,
  type Decision,
  type ResolvedMask,
} from '#lib/policy';

/** How much of the stored values a column gives, least first. */
export const LEVELS = { absent: 0, constant: 1, derived: 2, stored: 3 } as const;

/** How one column comes out. */
export interface Treatment {
  /** CLEAR, HIDDEN, NULL or a mask as it is declared. A view's column may also be CONSTANT or computed. */
  readonly label: string;
  /** Equal where the values are. */
  readonly identity: string;
  readonly level: (typeof LEVELS)[keyof typeof LEVELS];
  /** For a view's column: the `sourceKey` of each table's column that it holds values of. */
  readonly sources?: readonly string[];
}

/** By dotted name, nested fields included. */
export type Treatments = ReadonlyMap<string, Treatment>;

export const CLEAR: Treatment = { label: 'CLEAR', identity: 'CLEAR', level: LEVELS.stored };
export const HIDDEN: Treatment = { label: 'HIDDEN', identity: 'HIDDEN', level: LEVELS.absent };
export const NULL: Treatment = { label: 'NULL', identity: 'NULL', level: LEVELS.constant };

export function treatmentsOf(tree: ColumnTree, decision: Decision): Treatments {
  const masks = new Map(decision.masks.map((mask) => [mask.column.id, mask]));
  const isGone = ({ id, children }: Column): boolean =>
    masks.get(id)?.outcome === 'hidden' || (children.length > 0 && children.every(isGone));
  const hasMaskInside = ({ children }: Column): boolean =>
    children.some((child) => masks.has(child.id) || hasMaskInside(child));
  const treatments = new Map<string, Treatment>();
  const visit = (column: Column, outer: Treatment): void => {
    const mask = masks.get(column.id);
    const own = mask ? (hasMaskInside(column) ? NULL : treatmentOf(mask)) : CLEAR;
    const treatment = isGone(column) ? HIDDEN : outer === CLEAR ? own : outer;
    treatments.set(formatName(column.path), treatment);
    for (const child of column.children) visit(child, treatment);
  };
  for (const root of tree.roots) visit(root, CLEAR);
  return treatments;
}

function treatmentOf(mask: ResolvedMask): Treatment {
  const [value, [policy]] = [maskedValueOf(mask), mask.policies];
  if (!value || !policy) return NULL;
  // Tables that share a reading may lie in catalogs with different hash keys.
  const identity = policy.mask.kind === 'HASH' ? 'HASH' : digest(value);
  return { label: describeMask(policy.mask), identity, level: LEVELS.derived };
}
