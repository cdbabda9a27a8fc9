import {
  containersOf,
  holdsCondition,
  visibleCondition,
  type SecurableKind,
  type AccessConditions,
} from '#lib/policy';
import { grantsJoin, inheritedFacts, PRINCIPALS, rowFacts } from '../access/access-facts-sql.js';

const KINDS = [
  'CATALOG',
  'SCHEMA',
  'TABLE',
  'VIEW',
  'VOLUME',
  'FUNCTION',
  'TAG',
  'EXTERNAL LOCATION',
  'STORAGE CREDENTIAL',
] as const;

/** The securable itself, its parent and its grandparent. */
const ALIASES = ['o', 'p', 'g'] as const;

function standingsFor(kind: SecurableKind, admin: boolean): (level: SecurableKind) => AccessConditions {
  const levels = [...containersOf(kind), kind];
  const at = (depth: number): AccessConditions =>
    rowFacts(
      ALIASES[levels.length - 1 - depth] ?? 'o',
      inheritedFacts(admin, depth > 0 ? at(depth - 1) : undefined),
    );
  return (level) => at(levels.indexOf(level));
}

/** Whether the column with the first id is the second or lies inside it. */
const within = (inner: string, outer: string): string => `starts_with(${inner}, left(${outer}, -1))`;

/**
 * The columns that a HIDE mask of the table covers, or one of a table whose files it borrows. One that is
 * `lost` may live on under any name. WHEN is taken to hold, and MATCH COLUMNS wherever it could.
 */
const HIDDEN = `
  SELECT covered.column_id, covered.dropped AND NOT t.column_mapping AS lost FROM delta_tables t
  JOIN securables governed ON governed.id = ANY(t.source_ids || t.id)
  JOIN securables its_schema ON its_schema.id = governed.parent_id
  JOIN policies mask ON mask.securable_id IN (governed.id, its_schema.id, its_schema.parent_id)
  JOIN table_columns covered ON covered.table_id = governed.id
  WHERE t.id = o.id AND mask.mask = 'HIDE' AND NOT mask.except_ids && ${PRINCIPALS}
    AND coalesce(mask.to_ids && ${PRINCIPALS}, true) AND coalesce(mask.column_id = covered.column_id, true)
    AND (mask.match_columns IS NULL OR jsonb_path_exists(mask.match_columns, 'strict $.** ? (@.op == "lacks")') OR EXISTS (
      SELECT FROM tag_assignments tag
      WHERE tag.securable_id = governed.id AND tag.column_id = covered.column_id AND tag.key = ANY(mask.tag_keys)))
    AND NOT EXISTS (
      SELECT FROM jsonb_to_recordset(mask.with_tags) AS wanted(key text, value text) WHERE NOT EXISTS (
        SELECT FROM tag_assignments tag WHERE tag.securable_id = governed.id AND tag.column_id = covered.column_id
          AND tag.key = wanted.key AND (wanted.value IS NULL OR tag.value = wanted.value)))`;

/** Something is left of the hit's column: a struct goes with the last of its fields. */
const SERVED = `(
  WITH hidden AS MATERIALIZED (${HIDDEN})
  SELECT CASE
    WHEN EXISTS (SELECT FROM hidden WHERE lost OR ${within('hit.column_id', 'hidden.column_id')}) THEN false
    WHEN NOT EXISTS (SELECT FROM hidden WHERE ${within('hidden.column_id', 'hit.column_id')}) THEN true
    ELSE EXISTS (
      SELECT FROM table_columns leaf
      WHERE leaf.table_id = o.id AND NOT leaf.dropped AND ${within('leaf.column_id', 'hit.column_id')}
        AND NOT EXISTS (SELECT FROM hidden WHERE ${within('leaf.column_id', 'hidden.column_id')})
        AND NOT EXISTS (
          SELECT FROM table_columns child WHERE child.table_id = o.id AND NOT child.dropped
            AND child.column_id <> leaf.column_id AND ${within('child.column_id', 'leaf.column_id')}))
  END)`;

/** The parts of the full name of a hit's securable. */
export const HIT_NAME = `array_remove(ARRAY[CASE WHEN g.kind = 'CATALOG' THEN g.name END, CASE WHEN p.kind <> 'METASTORE' THEN p.name END, o.name], NULL)`;

/**
 * FROM and WHERE for those of the hits, each an `id` and a `column_id`, that the subject may know of. The securable
 * is `o` and the column `c`. The first parameter is the subject's principal ids.
 */
export function fromVisibleHits(hits: string, admin: boolean): string {
  const visible = KINDS.map(
    (kind) => `WHEN '${kind}' THEN ${visibleCondition(kind, standingsFor(kind, admin))}`,
  );
  const managesTable = holdsCondition('MANAGE', standingsFor('TABLE', admin)('TABLE'));
  return `
    FROM (${hits}) hit
    JOIN securables o ON o.id = hit.id
    JOIN securables p ON p.id = o.parent_id
    LEFT JOIN securables g ON g.id = p.parent_id
    LEFT JOIN table_columns c ON c.table_id = hit.id AND c.column_id = hit.column_id
    ${ALIASES.map(grantsJoin).join('\n')}
    WHERE CASE o.kind ${visible.join(' ')} END
      AND (hit.column_id = '' OR (NOT c.dropped AND (${managesTable} OR ${SERVED})))`;
}
