// Lists of keys and values as JSON, over a row of `policies`.

const tests = (column: string, filter: string): string =>
  `coalesce(jsonb_path_query_array(${column}, 'strict $.** ? (${filter})'), '[]')`;

/** As `tagsMaskedBy`. */
export const MASKED_TAGS = `(with_tags || ${tests('match_columns', '@.op == "has"')})`;

/** A query with a row for each policy and each floor, whose `pairs` are as `tagsMentionedBy`. */
export const MENTIONED_TAGS = `
  SELECT with_tags || ${tests('table_condition', 'exists(@.key)')} || ${tests('match_columns', 'exists(@.key)')} AS pairs
  FROM policies UNION ALL SELECT with_tags FROM retention_floors`;
