import type { Choices, Cursor } from './cursor.js';

/** For each field, the phrases that can begin its clause and how to read the rest. */
type Clauses = Readonly<Record<string, Choices<(cursor: Cursor) => unknown>>>;

type Found<C extends Clauses> = { -readonly [Field in keyof C]?: ReturnType<C[Field][keyof C[Field]]> };

/** Reads optional clauses in any order, each at most once. */
export function clauses<C extends Clauses>(cursor: Cursor, all: C): Found<C> {
  const byPhrase = Object.fromEntries(
    Object.entries(all).flatMap(([field, choices]) =>
      Object.entries(choices).map(([phrase, read]) => [phrase, { field, phrase, read }]),
    ),
  );
  const found: Record<string, unknown> = {};
  for (;;) {
    const { position } = cursor;
    const clause = cursor.choose(byPhrase);
    if (!clause) return found as Found<C>;
    if (clause.field in found) {
      throw cursor.error(
        'SYNTAX_ERROR',
        `${clause.phrase} repeats or contradicts an earlier clause`,
        undefined,
        position,
      );
    }
    found[clause.field] = clause.read(cursor);
  }
}
