import type { Choices, Cursor } from '../reading/cursor.js';
import { storedString, wholeNumber } from '../reading/terms.js';
import type { OnExisting, StatementFields, StatementKind } from '../statement.js';

/** A statement before its text and position are added. */
export type Parsed = {
  [Kind in StatementKind]: StatementFields[Kind] & { readonly kind: Kind };
}[StatementKind];

/** Reads the rest of a statement, after the phrase that selected it. */
export type Rule = (cursor: Cursor) => Parsed;

/** One topic's statements. The longest phrase that matches wins. */
export interface Grammar {
  readonly statements: Choices<Rule>;
  /** By the phrase after CREATE [OR REPLACE]. IF NOT EXISTS has been read too. */
  readonly creates?: Choices<(cursor: Cursor, onExisting: OnExisting) => Parsed>;
}

/** The same rule for several phrases, such as DROP followed by each kind of object. */
export function forEach<Kind, Result>(
  prefix: string,
  kinds: Choices<Kind>,
  rule: (kind: Kind) => Result,
): Choices<Result> {
  return Object.fromEntries(
    Object.entries(kinds).map(([phrase, kind]) => [`${prefix} ${phrase}`.trim(), rule(kind)]),
  );
}

export const COMMENT = { comment: { COMMENT: storedString } };
export const LIMIT = { limit: { LIMIT: wholeNumber } };

export function like(cursor: Cursor): { like?: string } {
  return cursor.accept('LIKE') || cursor.peek().kind === 'string'
    ? { like: storedString(cursor, 'a pattern') }
    : {};
}
