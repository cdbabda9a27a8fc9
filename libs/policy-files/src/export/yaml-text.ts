import { Document, isScalar, Scalar, visit } from 'yaml';
import { compareTexts } from '../state/grouped.js';

export type Tree = string | number | boolean | null | readonly Tree[] | ReadonlyMap<string, Tree>;

/** What an editor or Weir's own reader would take for something else unless it is escaped. */
const INVISIBLE = /[\u007F-\u00A0\u2000-\u200B\u2028\u2029\u3000\uFEFF]/g;

/** Keys in the order given, without those that say nothing. */
export function record(fields: Readonly<Record<string, Tree | undefined>>): Map<string, Tree> {
  const says = (value: Tree | undefined): value is Tree =>
    value instanceof Map ? value.size > 0 : Array.isArray(value) ? value.length > 0 : Boolean(value);
  return new Map(Object.entries(fields).filter((entry): entry is [string, Tree] => says(entry[1])));
}

export function sorted(entries: Iterable<readonly [string, Tree]>): Map<string, Tree> {
  return new Map([...entries].sort(([a], [b]) => compareTexts(a, b)));
}

const MAX_FLOW_LENGTH = 80;

export function yamlText(tree: Tree): string {
  const document = new Document(tree, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    // A long list has a line for each item, so that a diff shows which one came or went.
    Seq(_, list) {
      list.flow =
        list.items.map((item) => (isScalar(item) ? item.value : '')).join(', ').length <= MAX_FLOW_LENGTH;
    },
    Scalar(_, scalar) {
      const { value } = scalar;
      if (
        typeof value === 'string' &&
        (value === '<<' || /[^\P{Cc}\n]/u.test(value) || value.search(INVISIBLE) >= 0)
      )
        scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document
    .toString({ lineWidth: 0, flowCollectionPadding: false, nullStr: '', doubleQuotedAsJSON: true })
    .replaceAll(INVISIBLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
