import type { Direction, Evidence } from '../edges/edge.js';
import { OBSERVED_EDGES, OBSERVED_FLOWS } from '../observed/observed-sql.js';
import { IS_MICRO_BATCH } from './micro-batches.js';
import { versionAt } from './version-sql.js';
import { MOST_DEPTH, type Step } from './walk.js';

// Each query's parameters are the frontier, the evidence and, where it has IN_TIME, since and until.

export interface EdgeFilter {
  readonly direction: Direction;
  /** Default: all but OBSERVED, which only `ObservedMoves` may ask for. */
  readonly evidence?: readonly Evidence[] | undefined;
  /** Inclusive. */
  readonly since?: Date | undefined;
  /** Exclusive. */
  readonly until?: Date | undefined;
  /** For columns: also those that only filter, join, group or order. */
  readonly indirect?: boolean | undefined;
  /** For versions: also later versions downstream, and earlier ones upstream. */
  readonly cumulative?: boolean | undefined;
  /** The same edges are found, but their job, reporter, time and source version may be left out. */
  readonly withoutDetails?: boolean | undefined;
}

type Side = 'source' | 'target';

export const sidesOf = (direction: Direction): [near: Side, far: Side] =>
  direction === 'DOWNSTREAM' ? ['source', 'target'] : ['target', 'source'];
export const millis = (time: string): string => `round(date_part('epoch', ${time}) * 1000)`;

const ENDS = 'e.source_id AS "sourceId", e.target_id AS "targetId", e.evidence';
export const IN_TIME = `($3::timestamptz IS NULL OR f.at >= $3 OR e.standing) AND ($4::timestamptz IS NULL OR coalesce(f.since, f.at) < $4)`;

const wantsGuesses = ({ evidence }: EdgeFilter): boolean => evidence?.includes('OBSERVED') ?? false;

/** The edges of one node, or of `ANY(nodes)`, each with its latest flow in the time asked for. OFFSET 0 holds the plan to the index. */
export function edgesOf(node: string, filter: EdgeFilter, more = ''): string {
  const [near] = sidesOf(filter.direction);
  const isTimed = filter.since !== undefined || filter.until !== undefined;
  const flow = isTimed ? 'f' : 'e';
  const latestFlow = `, LATERAL (SELECT * FROM lineage_flows f WHERE edge_id = e.id AND ${IN_TIME} ORDER BY at DESC LIMIT 1) f`;
  const [details, noDetails] = filter.withoutDetails
    ? ['', '']
    : [
        `, e.job, e.reported_by AS "reportedBy", ${millis(`${flow}.at`)} AS at, ${flow}.source_version::float8 AS "sourceVersion"`,
        ', NULL, NULL, 0, NULL',
      ];
  const guesses = `
    UNION ALL SELECT source_id, target_id, 'OBSERVED', NULL ${noDetails} ${more}
    FROM (SELECT *, '[]'::jsonb AS columns FROM observed_edges) e WHERE ${near}_id = ${node} AND dismissed_at IS NULL`;
  return `
    SELECT ${ENDS}, ${flow}.target_version::float8 AS "targetVersion" ${details} ${more}
    FROM lineage_edges e ${isTimed ? latestFlow : ''}
    WHERE e.${near}_id = ${node} AND e.evidence = ANY($2) ${wantsGuesses(filter) ? guesses : ''} OFFSET 0`;
}

/**
 * The edges within `depth` steps of the frontier, or at least `limit` of them. Each level is one scan of the index,
 * and comes as one row with a list for each column, which takes far less time than a scan and a row for each node.
 */
export function edgesWithin(depth: number, limit: number, filter: EdgeFilter): string {
  const [, far] = sidesOf(filter.direction);
  // Ids need no escaping, so joining them is quicker than `to_json`. A cast to json would only parse them once more.
  const uuids = (column: string): string => `'["' || string_agg(${column}::text, '","') || '"]'`;
  const lists = Object.entries({
    evidence: 'evidence',
    targetVersions: '"targetVersion"::int8',
    ...(!filter.withoutDetails && {
      jobs: 'job',
      reporters: '"reportedBy"',
      times: 'at::int8',
      sourceVersions: '"sourceVersion"::int8',
    }),
  });
  const levelFrom = (nodes: string): string => `
    SELECT count(*), array_agg("${far}Id") AS ends, ${uuids('"sourceId"')} AS "sourceIds", ${uuids('"targetId"')} AS "targetIds",
      ${lists.map(([name, value]) => `to_json(array_agg(${value})) AS "${name}"`).join(', ')}
    FROM (${edgesOf(`ANY(${nodes})`, filter)} LIMIT ${limit}) edges HAVING count(*) > 0`;
  // Where no depth ends a cycle early, each node is left only once.
  const [onward, left] =
    depth < MOST_DEPTH
      ? ['last.ends', 'last.seen']
      : ['ARRAY(SELECT unnest(last.ends) EXCEPT SELECT unnest(last.seen))', 'last.seen || last.ends'];
  return `
    WITH RECURSIVE levels AS (
      SELECT 1 AS depth, level.count AS total, $1::uuid[] AS seen, level.* FROM (${levelFrom('$1::uuid[]')}) level
      UNION ALL SELECT last.depth + 1, last.total + level.count, ${left}, level.*
      FROM levels last, LATERAL (${levelFrom(onward)}) level WHERE last.depth < ${depth} AND last.total < ${limit})
    SELECT "sourceIds", "targetIds", ${lists.map(([name]) => `"${name}"`).join(', ')} FROM levels`;
}

/** A row of `edgesWithin`. */
export interface EdgeLists {
  /** These two are lists in JSON. */
  readonly sourceIds: string;
  readonly targetIds: string;
  readonly evidence: readonly Evidence[];
  readonly jobs?: readonly (string | null)[];
  readonly reporters?: readonly (string | null)[];
  readonly times?: readonly number[];
  readonly sourceVersions?: readonly (number | null)[];
  readonly targetVersions: readonly (number | null)[];
}

export function stepsIn(lists: EdgeLists): Step[] {
  const [sourceIds, targetIds] = [
    JSON.parse(lists.sourceIds) as string[],
    JSON.parse(lists.targetIds) as string[],
  ];
  return sourceIds.map((sourceId, index) => ({
    sourceId,
    targetId: targetIds[index]!,
    evidence: lists.evidence[index]!,
    job: lists.jobs?.[index] ?? null,
    reportedBy: lists.reporters?.[index] ?? null,
    at: lists.times?.[index] ?? 0,
    sourceVersion: lists.sourceVersions?.[index] ?? null,
    targetVersion: lists.targetVersions[index] ?? null,
  }));
}

/** Of each stream that ran while `here` was current, the one moment that concerns that version, as a flow. */
function streamMoments({ direction, cumulative }: EdgeFilter): string {
  const streams = 'lineage_flows s WHERE s.edge_id = e.id AND s.since IS NOT NULL';
  if (direction === 'UPSTREAM')
    return `
      SELECT s.edge_id, least(s.at, here.since), NULL, NULL, s.run_id, NULL FROM ${streams}
        AND s.since <= here.since ${cumulative ? '' : 'AND s.at >= here.since'} AND s.target_version IS DISTINCT FROM here.version`;
  return `
    SELECT s.edge_id, next.at, NULL, next.version, s.run_id, NULL
    FROM (SELECT * FROM ${streams} AND s.at >= here.since ${cumulative ? '' : `AND s.since < coalesce(here.until, 'infinity')`}) s,
      LATERAL (SELECT at, version FROM harvested_commits WHERE table_id = e.target_id AND adds_data
        AND at BETWEEN greatest(s.since, here.since) AND s.at ORDER BY at, version LIMIT 1) next`;
}

/** The rows of `versionMoves` for guesses, which know only the version that was written. */
function guessedVersions({ direction, cumulative }: EdgeFilter): string {
  const [near] = sidesOf(direction);
  const [versions, met] =
    near === 'target'
      ? [
          `f.target_version, ${versionAt('e.source_id', 'f.at')}`,
          `f.target_version ${cumulative ? '<=' : '='} here.version`,
        ]
      : [
          `coalesce(${versionAt('here.id', 'f.at')}, here.version), f.target_version`,
          `f.at >= here.since ${cumulative ? '' : `AND f.at < coalesce(here.until, 'infinity')`}`,
        ];
  return `
    SELECT e.source_id, e.target_id, e.evidence, f.job, f.principal_name, false, here.position, ${millis('f.at')},
      NULL, NULL, ${versions}, true, ${IS_MICRO_BATCH}
    FROM here JOIN ${OBSERVED_EDGES} e ON e.${near}_id = here.id, ${OBSERVED_FLOWS} f
    WHERE ${met} AND ${IN_TIME} AND f.at >= coalesce(here.born, '-infinity')`;
}

/** The flows that met each position's version: by their own word, by their time, through a view, or in a stream. */
export function versionMoves(filter: EdgeFilter): string {
  const [near, far] = sidesOf(filter.direction);
  const [from, until] = [!filter.cumulative || near === 'source', !filter.cumulative || near === 'target'];
  const compare = filter.cumulative ? (near === 'source' ? '>=' : '<=') : '=';
  return `
    WITH here AS (
      SELECT p.*, coalesce(c.at, to_timestamp(p.start / 1000)) AS since,
        coalesce((SELECT at FROM harvested_commits WHERE table_id = p.id AND line = h.line AND version = p.version + 1),
                 to_timestamp(p.finish / 1000)) AS until,
        (SELECT at FROM harvested_commits WHERE table_id = p.id AND line = h.line AND h.line > 1 ORDER BY version LIMIT 1) AS born
      FROM json_to_recordset($1) AS p(position int, id uuid, version bigint, start float8, finish float8)
      LEFT JOIN harvests h ON h.table_id = p.id
      LEFT JOIN harvested_commits c ON c.table_id = p.id AND c.line = h.line AND c.version = p.version)
    SELECT ${ENDS}, e.job, e.reported_by AS "reportedBy", e.standing, here.position, ${millis('f.at')} AS at,
      ${millis('here.since')} AS from, ${millis('here.until')} AS until,
      coalesce(f.${near}_version, ${filter.cumulative ? `${versionAt('here.id', 'f.at')},` : ''} here.version)::float8 AS "${near}Version",
      coalesce(f.${far}_version, ${versionAt(`e.${far}_id`, 'CASE WHEN e.standing THEN here.since ELSE f.at END')})::float8 AS "${far}Version",
      f.source_version IS NULL OR f.target_version IS NULL AS inferred, ${IS_MICRO_BATCH} AS "isBatch"
    FROM here JOIN lineage_edges e ON e.${near}_id = here.id, LATERAL (
      SELECT * FROM lineage_flows WHERE edge_id = e.id AND e.standing AND e.evidence = 'WEIR'
        AND coalesce(${near}_version ${compare} here.version, true)
      UNION ALL
      SELECT * FROM lineage_flows WHERE edge_id = e.id AND NOT e.standing AND ${near}_version ${compare} here.version
      UNION ALL
      SELECT * FROM lineage_flows WHERE edge_id = e.id AND NOT e.standing AND ${near}_version IS NULL
        AND here.since IS NOT NULL ${from ? 'AND at >= here.since' : ''}
        ${until ? `AND at < coalesce(here.until, 'infinity')` : ''}
      UNION ALL ${streamMoments(filter)}) f
    WHERE e.evidence = ANY($2) AND ${IN_TIME} AND (e.standing OR f.at >= coalesce(here.born, '-infinity'))
    ${wantsGuesses(filter) ? `UNION ALL ${guessedVersions(filter)}` : ''}`;
}
