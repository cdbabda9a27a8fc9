import { WeirError } from '#lib/errors';
import { sqlString } from '../engine/sql-text.js';

/** Without either, e-mail addresses and UUIDs ignore case, and other values match exactly. */
export const MATCHINGS = ['EXACTLY', 'IGNORING_CASE'] as const;
export type Matching = (typeof MATCHINGS)[number];

/** For the values that an erasure is given, and again for the keys that it follows. */
export const VALUE_LIMITS = { count: 1000, length: 1000 } as const;

const EMAIL_OR_UUID = /^([^\s@]+@[^\s@]+\.[^\s@]+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/;
/** A shorter value, such as 42, stands in many texts that have nothing to do with the subject. */
const SHORTEST_DISTINCT_VALUE = 6;

const SPACE = '[\t-\r \u0085\u00a0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff]+';
const SURROUNDING_SPACE = `^${SPACE}|${SPACE}$`;
const SURROUNDING_SPACE_PATTERN = new RegExp(SURROUNDING_SPACE, 'g');
const ASCII = String.fromCharCode(...Array.from({ length: 94 }, (_, index) => 0x21 + index));
const FULL_WIDTH_OFFSET = 0xfee0;
const NON_ASCII = /[^\0-~]/;

export const inFullWidth = (text: string): string =>
  text.replaceAll(/[!-~]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + FULL_WIDTH_OFFSET));

// JavaScript and DuckDB disagree on the lower case of a dotted I and of a final sigma.
const [FROM, TO] = [`İςΣ${inFullWidth(ASCII)}`, `iσσ${ASCII}`];

/** Equal for texts that differ only in case, surrounding space or Unicode form. `foldSql` is its twin. */
export function fold(text: string): string {
  const trimmed = text.replace(SURROUNDING_SPACE_PATTERN, '');
  if (!NON_ASCII.test(trimmed)) return trimmed.toLowerCase();
  const mapped = Array.from(trimmed.normalize('NFC'), (letter) => TO[FROM.indexOf(letter)] ?? letter);
  return mapped.join('').toLowerCase().normalize('NFC');
}

export function foldSql(text: string): string {
  const trimmed = `regexp_replace(${text}, ${sqlString(SURROUNDING_SPACE)}, '', 'g')`;
  const mapped = `translate(nfc_normalize(${trimmed}), ${sqlString(FROM)}, ${sqlString(TO)})`;
  return `CASE WHEN strlen(${text}) = length(${text}) THEN lower(${trimmed}) ELSE nfc_normalize(lower(${mapped})) END`;
}

/** One spelling for all the ways to write an e-mail address or a UUID, and any other value as it is. */
export function canonicalValue(value: string): string {
  return EMAIL_OR_UUID.test(fold(value)) ? fold(value) : value;
}

/** A pasted value may hold ligatures that the stored one lacks. */
const foldedForms = (value: string): string[] => [fold(value), fold(value.normalize('NFKC'))];

/** The values that an erasure was given, and which texts count as them. */
export class SubjectValues {
  /** Match as they are. */
  readonly exact: ReadonlySet<string>;
  /** Match any text that folds to them. */
  readonly folded: ReadonlySet<string>;
  /** A text that folds to one of these, and is no match, is a near match. */
  readonly near: ReadonlySet<string>;

  constructor(
    readonly given: readonly string[],
    readonly matching?: Matching | null,
  ) {
    SubjectValues.assertNotBlank(given);
    const ignoresCase = (value: string): boolean =>
      matching ? matching === 'IGNORING_CASE' : EMAIL_OR_UUID.test(fold(value));
    this.exact = new Set(given.filter((value) => !ignoresCase(value)));
    this.folded = new Set(given.filter(ignoresCase).flatMap(foldedForms));
    this.near = new Set([...this.exact].flatMap(foldedForms));
  }

  static assertNotBlank(values: readonly string[]): void {
    if (values.length === 0 || values.some((value) => fold(value) === ''))
      throw new WeirError('INVALID_ARGUMENT', 'An erasure needs values, and none may be blank');
  }

  matches(text: string): boolean {
    return this.exact.has(text) || (this.folded.size > 0 && this.folded.has(fold(text)));
  }

  isNear(text: string): boolean {
    return this.near.has(fold(text)) && !this.matches(text);
  }

  /** Those that are long enough to be recognised in any text. */
  distinct(): SubjectValues | undefined {
    const long = this.given.filter((value) => fold(value).length >= SHORTEST_DISTINCT_VALUE);
    return long.length > 0 ? new SubjectValues(long, this.matching) : undefined;
  }
}
