/** Narrows a search to some names, or to those with a prefix. The empty prefix leaves all. */
export type NameMatch = { readonly names: readonly string[] } | { readonly prefix: string };

export const ANY_NAME: NameMatch = { prefix: '' };

export const matchesAll = (match: NameMatch): boolean => 'prefix' in match && match.prefix === '';

/** An SQL condition on a column. `fold` is applied to both sides. */
export function nameMatchSql(
  column: string,
  match: NameMatch,
  bind: (value: unknown) => string,
  fold = (sql: string): string => sql,
): string {
  if (matchesAll(match)) return 'true';
  if ('prefix' in match) return `starts_with(${fold(column)}, ${fold(`${bind(match.prefix)}::text`)})`;
  const names = match.names.map((name) => fold(`${bind(name)}::text`));
  return names.length > 0 ? `${fold(column)} IN (${names.join(', ')})` : 'false';
}
