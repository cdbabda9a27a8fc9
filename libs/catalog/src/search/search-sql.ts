import { fromVisibleHits, HIT_NAME } from './visible-hits-sql.js';

/** Each expression is spelled as in its trigram index. */
const SEARCHED = [
  ['id', `''`, 'NAME', '(name COLLATE "default")', 'securables'],
  ['id', `''`, 'COMMENT', 'comment', 'securables'],
  ['table_id', 'column_id', 'NAME', 'name', 'table_columns'],
  ['table_id', 'column_id', 'COMMENT', 'coalesce(comment, log_comment)', 'table_columns'],
  ['securable_id', 'column_id', 'TAG', `(key || coalesce(' ' || value, ''))`, 'tag_assignments'],
] as const;

function matches(withSwaps: boolean): string {
  return SEARCHED.map(([id, column, matched, text, table]) => {
    const similar = `$2 <% ${text}`;
    const score = `(2 * word_similarity($2, ${text}) + similarity($2, ${text})) / 3`;
    // Below two thirds, which any text that holds the word as it was typed reaches.
    const swapScore = `CASE WHEN ${text} ~* $5 THEN 0.45 + 0.2 * length($2) / length(${text}) END`;
    // In prose, a swap is too often another word.
    const swaps = withSwaps && matched !== 'COMMENT';
    return `SELECT ${id} AS id, ${column} AS column_id, '${matched}' AS matched, ${text} AS text,
        ${swaps ? `greatest(${score}, ${swapScore})` : score} AS score
      FROM ${table} WHERE ${similar} ${swaps ? `OR ${text} ~* $5` : ''}`;
  }).join(' UNION ALL ');
}

/**
 * A pattern for the word with any two neighbouring letters swapped. Only a word of three or four letters needs one:
 * a longer one keeps enough of its trigrams.
 */
export function swapsOf(word: string): string | undefined {
  if (!/^[\p{L}\p{Nd}]{3,4}$/u.test(word)) return undefined;
  const letters = [...word];
  const swaps = letters.slice(1).map((next, at) => letters.toSpliced(at, 2, next, letters[at]!).join(''));
  return `(^|[^[:alnum:]])(${swaps.join('|')})($|[^[:alnum:]])`;
}

/** Parameters: the subject's principal ids, the text, the limit, the offset and, `withSwaps`, their pattern. */
export function searchSql(admin: boolean, withSwaps: boolean): string {
  return `
    SELECT *, row_number() OVER (ORDER BY score DESC, name, path NULLS FIRST, kind) AS rank FROM (
      SELECT DISTINCT ON (hit.id, hit.column_id) o.kind, c.path, hit.matched, hit.text, hit.score, ${HIT_NAME} AS name
      ${fromVisibleHits(matches(withSwaps), admin)}
      ORDER BY hit.id, hit.column_id, hit.score DESC, hit.matched DESC
    ) found
    ORDER BY rank LIMIT $3 OFFSET $4`;
}
