import { World, type List, type State } from '#lib/policy-files';
import type { Database } from '#lib/store/internal';
import { FUNCTION_COLUMNS } from '../functions/function-store.js';

export const isoTimeSql = (column: string): string =>
  `to_char(${column} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
const made = (by: string, at: string): string =>
  `json_build_object('by', ${by}, 'at', ${isoTimeSql(at)}) AS made`;

/** A policy keeps the id of a dropped principal, which no file could name. */
const living = (ids: string): string =>
  `ARRAY(SELECT id::text FROM unnest(${ids}) WITH ORDINALITY named (id, place) JOIN principals USING (id) ORDER BY place)`;

const policies = (kind: string): string => `
  SELECT securable_id AS "securableId", kind, name, restrictive, column_id AS "columnId", mask, mask_count AS "maskCount",
    expression, names, with_tags AS "withTags", ${living('except_ids')} AS "exceptIds", comment, ${made('created_by', 'created_at')},
    CASE WHEN to_ids IS NOT NULL THEN ${living('to_ids')} END AS "toIds", table_condition AS "when", match_columns AS "matchColumns",
    coalesce((SELECT securable_id || ' ' || name FROM policies WHERE id = p.source_id), source_id::text) AS source
  FROM policies p WHERE kind = '${kind}' ORDER BY securable_id, name COLLATE "C"`;

/** Every list has an order, so that the same state gives the same snapshot. */
const QUERIES: Record<Exclude<keyof State, 'revision'>, string> = {
  principals: `SELECT id, name, kind, source, active, coalesce(user_name, name) AS "userName", attributes
    FROM principals ORDER BY name_key`,
  members: `SELECT group_id AS "groupId", member_id AS "memberId", from_claims AS "fromClaims"
    FROM group_members ORDER BY 1, 2`,
  objects: `SELECT id, kind, parent_id AS "parentId", name, owner_id AS "ownerId" FROM securables ORDER BY name, id`,
  tables: `SELECT id, delta_id AS "deltaId", version::float8, metadata_digest AS digest,
      (SELECT json_object_agg(pair ->> 0, pair ->> 1) FROM json_array_elements(properties) pair
       WHERE pair ->> 0 ~ '^(delta[.][A-Za-z]+RetentionDuration|weir[.]retention[.][a-z]+)$'
         -- What a floor wrote is no setting of the table's own.
         AND NOT EXISTS (SELECT FROM json_array_elements(properties) mark WHERE mark ->> 1 = pair ->> 1
           AND (mark ->> 0, pair ->> 0) IN (('weir.floor.files', 'delta.deletedFileRetentionDuration'),
             ('weir.floor.log', 'delta.logRetentionDuration')))) AS retention,
      column_mapping AS "columnMapping", fields,
      source_ids::text[] AS "sourceIds",
      EXISTS (SELECT FROM lineage_edges WHERE source_id = delta_tables.id AND columns <> '[]') AS "hasCopies",
      (SELECT coalesce(json_agg(json_build_array(column_id, path, dropped, first_delta_id, first_version, successor_id)
         ORDER BY column_id COLLATE "C"), '[]') FROM table_columns WHERE table_id = id) AS columns
    FROM delta_tables ORDER BY id`,
  views: `SELECT id, sources,
      CASE WHEN sources IS NOT NULL THEN json_build_object('sql', sql, 'fields', fields, 'selected', selected, 'functions', functions) END AS query
    FROM views ORDER BY id`,
  tags: `SELECT id, name, CASE WHEN NOT propagates THEN '"never"' ELSE to_json(propagates IS true) END AS propagates,
      allowed_values AS "allowedValues", comment FROM tag_definitions JOIN securables USING (id)
    ORDER BY name`,
  assignments: `SELECT securable_id AS "securableId", column_id AS "columnId", key, value, source_table_id || ' ' || source_column_id AS source
    FROM tag_assignments ORDER BY securable_id, column_id COLLATE "C", key COLLATE "C"`,
  grants: `SELECT securable_id AS "securableId", principal_id AS "principalId", privilege, effect, origin, ${made('granted_by', 'granted_at')}
    FROM grants ORDER BY 1, 2, 3, 4`,
  functions: `SELECT to_json(definition) AS definition, comment
    FROM (SELECT ${FUNCTION_COLUMNS} FROM functions) definition JOIN securables USING (id) ORDER BY id`,
  filters: policies('ROW FILTER'),
  masks: policies('COLUMN MASK'),
  floors: `SELECT securable_id AS "securableId", name, keep, with_tags AS "withTags", comment, ${made('created_by', 'created_at')}
    FROM retention_floors ORDER BY securable_id, name COLLATE "C"`,
  shares: `SELECT id, name, comment FROM securables WHERE kind = 'SHARE' ORDER BY name`,
  sharedTables: `SELECT share_id AS "shareId", table_id AS "tableId", ARRAY[schema_name, table_name] AS "as", history,
      ${made('added_by', 'added_at')}
    FROM shared_tables ORDER BY 1, 2`,
  folders: `SELECT name, ARRAY(SELECT object_id::text FROM policy_claims WHERE folder = name ORDER BY 1) AS claims
    FROM policy_folders ORDER BY name`,
  // An earlier catalog or schema of a name is kept as the parent of what was dropped with it.
  dropped: `SELECT id, kind, parent_id AS "parentId", name, bool_or(age = 1) AS "isLast" FROM (
      SELECT old.*, row_number() OVER (PARTITION BY parent_id, kind, name ORDER BY valid_to DESC) AS age
      FROM past_rows, jsonb_to_record(content) AS old(id uuid, kind text, parent_id uuid, name text)
      WHERE table_name = 'securables' AND kind NOT IN ('TAG', 'SHARE', 'STORAGE CREDENTIAL', 'EXTERNAL LOCATION')) past
    WHERE (age = 1 OR kind IN ('CATALOG', 'SCHEMA')) AND NOT EXISTS (SELECT FROM securables WHERE id = past.id)
    GROUP BY 1, 2, 3, 4 ORDER BY 1, 3, name COLLATE "C"`,
};

/** Inside a read or a change. It checks no access. */
export function loadWorld(database: Database): Promise<World> {
  return database.cached('policy world', async () => {
    const lists = await loadLists(database, Object.keys(QUERIES) as List[]);
    return new World({ revision: database.revision, ...lists } as State);
  });
}

export async function loadLists(
  database: Database,
  lists: readonly (keyof typeof QUERIES)[],
): Promise<Partial<State>> {
  const loaded: Record<string, unknown> = {};
  for (const list of lists) loaded[list] = await database.query(QUERIES[list]);
  return loaded;
}

/** The column that names the object, in each list that reading depends on. */
const OBJECT_COLUMNS = {
  objects: 'id',
  tables: 'id',
  views: 'id',
  assignments: 'securableId',
  grants: 'securableId',
  filters: 'securableId',
  masks: 'securableId',
  sharedTables: 'tableId',
} as const;

/** The views and clones that rest on $1, all that those rest on, their shares, containers and mapping tables. */
const IDS_AROUND = `
  WITH RECURSIVE rests (id, base_id) AS (
    SELECT id, (source ->> 'id')::uuid FROM views, json_array_elements(sources) source
    UNION ALL SELECT id, unnest(source_ids) FROM delta_tables WHERE cardinality(source_ids) > 0),
  above (id) AS (SELECT $1::uuid UNION SELECT rests.id FROM rests JOIN above ON rests.base_id = above.id),
  below (id) AS (TABLE above UNION SELECT rests.base_id FROM rests JOIN below USING (id)),
  contained (id) AS (
    TABLE below UNION SELECT share_id FROM shared_tables WHERE table_id IN (TABLE below)
    UNION SELECT parent_id FROM securables JOIN contained USING (id) WHERE parent_id IS NOT NULL)
  SELECT id::text FROM contained
  UNION SELECT names -> 'mapping' ->> 'tableId' FROM policies WHERE securable_id IN (TABLE contained)`;

/** The part of the world that decides who reads one table or view, by any path. It checks no access. */
export async function loadWorldAround(database: Database, id: string): Promise<World> {
  const rows = await database.query<{ id: string | null }>(IDS_AROUND, [id]);
  const ids = rows.flatMap((row) => row.id ?? []);
  const lists: Record<string, unknown> = {
    ...Object.fromEntries(Object.keys(QUERIES).map((list) => [list, []])),
    ...(await database.cached('policy roster', () => loadLists(database, ['principals', 'members']))),
  };
  for (const [list, column] of Object.entries(OBJECT_COLUMNS)) {
    const all = QUERIES[list as keyof typeof OBJECT_COLUMNS];
    lists[list] = await database.query(`SELECT * FROM (${all}) list WHERE "${column}" = ANY($1::uuid[])`, [
      ids,
    ]);
  }
  return new World({ revision: database.revision, ...lists } as State);
}
