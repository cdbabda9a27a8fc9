/** COPY: the value as it is. DIRECT: computed from it. INDIRECT: it only chose, joined, grouped or ordered. */
export type ColumnUse = 'COPY' | 'DIRECT' | 'INDIRECT';

export interface Usage {
  readonly use: ColumnUse;
  /** Set where `use` misleads: a sum is DIRECT but shows no value, and a CASE's condition is INDIRECT but does. */
  readonly reveals?: boolean | undefined;
}

/** The ways in which a value goes into another. Masks and tags follow those that reveal it. */
export const USAGES = {
  copied: { use: 'COPY' },
  computed: { use: 'DIRECT' },
  totalled: { use: 'DIRECT', reveals: false },
  tested: { use: 'INDIRECT', reveals: true },
  choosing: { use: 'INDIRECT' },
} as const satisfies Record<string, Usage>;

const STRENGTH = { INDIRECT: 0, DIRECT: 1, COPY: 2 };

/** Whether the result says something about single values of the source column, so that its masks should follow. */
export function revealsValues({ use, reveals }: Usage): boolean {
  return reveals ?? use !== 'INDIRECT';
}

/** One usage after another, which is the weaker of the two. */
export function usedAs<T extends Usage>(first: T, second: Usage): T {
  const use = STRENGTH[second.use] < STRENGTH[first.use] ? second.use : first.use;
  const reveals = revealsValues(first) && revealsValues(second);
  return { ...first, use, reveals: reveals === revealsValues({ use }) ? undefined : reveals };
}

/** How a function, known or not, uses the argument at this place. */
export function usageOfArgument(name: string, place: number): Usage {
  if (/^(count|count_if|approx_count_distinct|grouping(_id)?)$/i.test(name)) return USAGES.choosing;
  if (/^((try_)?(sum|avg)|mean)$/i.test(name)) return USAGES.totalled;
  if (place === 1 && /^(min|max)_by$/i.test(name)) return USAGES.choosing;
  const isCondition = place === 0 ? /^(iff?|nvl2)$/i.test(name) : place === 1 && /^nullif$/i.test(name);
  return isCondition ? USAGES.tested : USAGES.computed;
}
