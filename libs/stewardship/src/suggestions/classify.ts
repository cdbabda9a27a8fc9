import type { Value } from '#lib/expr';
import type { Column } from '#lib/policy';
import { DETECTORS } from './detectors.js';

/** One random number in ten passes a checksum, so most values must. */
const SHARE_WITHOUT_NAME = 0.6;
const SHARE_WITH_NAME = 0.2;
/** Fewer values could all pass a checksum by chance. */
const FEWEST_WITHOUT_NAME = 5;
const LONGEST_VALUE = 320;

export interface Evidence {
  readonly value: string;
  readonly byName: boolean;
  readonly matched: number;
  readonly sampled: number;
}

export const mayHoldPersonalData = ({ field }: Column): boolean =>
  ['string', 'long', 'integer'].includes(field.type.kind);

/** Each value with the column that it lies in, through structs, arrays and maps. */
export function* leavesOf(column: Column, value: Value | undefined): Iterable<[Column, string]> {
  if (value === null || value === undefined) return;
  if (column.children.length === 0) {
    if (mayHoldPersonalData(column) && value !== '')
      yield [column, String(value).slice(0, LONGEST_VALUE).trim()];
    return;
  }
  const { kind } = column.field.type;
  for (const [index, part] of (value as readonly Value[]).entries()) {
    const child = column.children[kind === 'struct' ? index : 0];
    if (child) yield* leavesOf(child, kind === 'map' ? (part as readonly Value[])[1] : part);
  }
}

/** The kind of personal data that a column most likely holds. With no values, its name decides. */
export function classify(path: readonly string[], values: readonly string[]): Evidence | undefined {
  const name = path
    .filter((part, index) => index === 0 || (part !== 'element' && part !== 'value'))
    .join('_')
    .replaceAll(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll(/\W+/g, '_')
    .toLowerCase();
  const sampled = values.length;
  const candidates = DETECTORS.map((detector): Evidence => {
    const byName = detector.name.test(name);
    const fits = (text: string): boolean =>
      detector.isCertain(text) || (byName && (detector.isPlausible?.(text) ?? false));
    return { value: detector.value, byName, matched: values.filter(fits).length, sampled };
  }).filter(({ byName, matched }) =>
    byName
      ? matched >= SHARE_WITH_NAME * sampled
      : matched >= Math.max(FEWEST_WITHOUT_NAME, SHARE_WITHOUT_NAME * sampled),
  );
  return candidates.toSorted((a, b) => Number(b.byName) - Number(a.byName) || b.matched - a.matched)[0];
}
