const PLAIN_NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u;

/** Words that mean something else at the start of an expression, so a column of that name needs backticks. */
export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  'AND CASE CURRENT_DATE CURRENT_TIMESTAMP CURRENT_USER DISTINCT ELSE FALSE FROM NOT NULL OR SELECT THEN TRUE WHEN WHERE'.split(
    ' ',
  ),
);

export function backticked(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

/** A dotted name, with backticks only where they are needed. */
export function formatName(parts: readonly string[]): string {
  return parts
    .map((part) =>
      PLAIN_NAME.test(part) && !RESERVED_WORDS.has(part.toUpperCase()) ? part : backticked(part),
    )
    .join('.');
}
