import { WeirError } from '#lib/errors';
import { nameMatchSql, pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import type { Database } from '#lib/store/internal';
import type { AuditColumn, AuditEntry, AuditFilter, Outcome } from '../events.js';
import { servedTerm, tagTerm, viewTerm, type StoredRecord } from './record.js';

interface FoundRecord extends StoredRecord {
  readonly seq: string;
  readonly end_time: Date | null;
  readonly end_outcome: Outcome | null;
  readonly end_details: string | null;
}

/** Release 0.1.0 recorded neither columns nor tags of the plans that it gave to trusted engines. It has an index. */
const UNTOLD_PLAN = `(action = 'PLAN SCAN' AND tags = '[]')`;
/** Its other reads have columns and tags, but do not say how they were served. */
const UNTOLD_SERVING = `(NOT tags ?| ARRAY['CLEAR', 'MASKED'] AND details ~ '"revision":[0-9]+,"columns":[[][{]')`;
const UNTOLD_COLUMNS: readonly AuditColumn[] = [{ name: '*', served: 'UNKNOWN', tags: {} }];

const ID_LENGTH = 36;

type Bind = (value: unknown) => string;

export async function searchRecords(
  database: Database,
  filter: AuditFilter,
  request: PageRequest,
): Promise<Page<AuditEntry>> {
  const { limit, after } = pageBounds(request);
  const parameters: unknown[] = [];
  const conditions = conditionsOf(filter, after, (value) => `$${parameters.push(value)}`);
  const found = await database.query<FoundRecord>(
    `SELECT found.*, texts.statement, texts.predicate, coalesce(end_texts.reason, texts.reason) AS reason,
       ending.time AS end_time, ending.outcome AS end_outcome, ending.details AS end_details
     FROM (
       SELECT * FROM audit_records WHERE ${conditions.join(' AND ')} ORDER BY time DESC, seq DESC LIMIT ${limit + 1}
     ) AS found
     LEFT JOIN audit_texts texts ON texts.record_id = found.id
     LEFT JOIN audit_records ending ON ending.start_id = found.id
     LEFT JOIN audit_texts end_texts ON end_texts.record_id = ending.id
     ORDER BY found.time DESC, found.seq DESC`,
    parameters,
  );
  const page = toPage(found, limit, ({ time, seq }) => `${time.getTime()} ${seq}`);
  return { ...page, items: page.items.map(entryOf) };
}

function conditionsOf(filter: AuditFilter, after: string | undefined, bind: Bind): string[] {
  const { principal, objectId, objectName, containerName, objects, since, until, action } = filter;
  // The indexes hold only the start of a name, since a whole one may not fit.
  const isNamed = (column: string, name: string): string =>
    `(left(lower(${column}), 200) = left(lower(${bind(name)}), 200) AND lower(${column}) = lower(${bind(name)}))`;

  const conditions = ['start_id IS NULL'];
  if (principal !== undefined) {
    const byName = isNamed('principal_name', principal);
    conditions.push(
      /^[\da-f-]{36}$/.test(principal) ? `(principal_id = ${bind(principal)} OR ${byName})` : byName,
    );
  }
  if (objectId !== undefined) conditions.push(`object_id = ${bind(objectId)}`);
  if (objectName !== undefined) conditions.push(isNamed('object_name', objectName));
  if (containerName !== undefined)
    conditions.push(`starts_with(lower(object_name) || '.', lower(${bind(containerName)}) || '.')`);
  if (objects) conditions.push(...aboutObjects(objects, bind));
  if (filter.names) conditions.push(...namedLike(filter.names, bind));
  if (filter.tag || filter.served)
    conditions.push(`(${readWith(filter, bind)} OR ${readThroughView(filter, bind)})`);
  if (since) conditions.push(`time >= ${bind(since)}`);
  if (until) conditions.push(`time < ${bind(until)}`);
  if (action !== undefined) conditions.push(`upper(action) = upper(${bind(action)})`);
  if (after !== undefined) {
    const [, time, seq] = /^(\d{1,15}) (\d{1,18})$/.exec(after) ?? [];
    if (!seq) throw new WeirError('INVALID_ARGUMENT', 'The cursor is not from the audit trail');
    conditions.push(`(time, seq) < (${bind(new Date(Number(time)))}, ${bind(seq)})`);
  }
  return conditions;
}

function namedLike({ principal, object, action }: NonNullable<AuditFilter['names']>, bind: Bind): string[] {
  const asIndexed = (sql: string): string => `left(lower(${sql}), 200)`;
  return [
    nameMatchSql('principal_name', principal, bind, asIndexed),
    nameMatchSql('object_name', object, bind, asIndexed),
    nameMatchSql('action', action, bind, asIndexed),
  ];
}

function aboutObjects(objects: NonNullable<AuditFilter['objects']>, bind: Bind): string[] {
  const listed = `object_id = ANY(${bind(objects.map(({ id }) => id))}::text[])`;
  const moved = objects.filter(({ leftAt }) => leftAt);
  if (moved.length === 0) return [listed];
  // A move is recorded a moment after it takes effect.
  const lastTimes = `SELECT gone.id, coalesce((SELECT min(time) FROM audit_records
      WHERE object_id = gone.id AND start_id IS NULL AND action LIKE 'RENAME %' AND outcome = 'ALLOWED'
        AND time BETWEEN gone.at AND gone.at + interval '1 minute'), gone.at) AS last
    FROM unnest(${bind(moved.map(({ id }) => id))}::text[],
      ${bind(moved.map(({ leftAt }) => leftAt!.toISOString()))}::timestamptz[]) AS gone (id, at)`;
  return [
    listed,
    `time <= coalesce(((SELECT jsonb_object_agg(id, last) FROM (${lastTimes}) moved) ->> object_id)::timestamptz, 'infinity')`,
  ];
}

const hasTerm = (term: string, bind: Bind): string => `tags @> ${bind(JSON.stringify([term]))}`;

/** A record that cannot tell is found wherever it might belong, except among the masked. */
function readWith({ tag, served }: AuditFilter, bind: Bind): string {
  const has = (term: string): string => hasTerm(term, bind);
  const term = tag && tagTerm(tag.key, tag.value);
  if (served === 'MASKED') return has(servedTerm(served, term));
  const all = [
    ...(term ? [has(term)] : []),
    ...(served ? [`(${has(servedTerm(served, term))} OR ${UNTOLD_SERVING})`] : []),
  ];
  return `(${all.join(' AND ')} OR ${UNTOLD_PLAN})`;
}

/** A view's tag counts for every column that was read through it. */
function readThroughView({ tag, served, views }: AuditFilter, bind: Bind): string {
  if (!tag) return 'FALSE';
  const term = tagTerm(tag.key, tag.value);
  const all = [hasTerm(viewTerm(term), bind), ...(served ? [hasTerm(servedTerm(served), bind)] : [])];
  if (views) {
    const lastTimes = Object.fromEntries(views.map(({ id, leftAt }) => [id, leftAt ?? 'infinity']));
    all.push(`EXISTS (SELECT FROM jsonb_array_elements_text(tags) term
      WHERE substr(term, ${ID_LENGTH + 1}) = ${bind(term)}
        AND time <= (${bind(JSON.stringify(lastTimes))}::jsonb ->> left(term, ${ID_LENGTH}))::timestamptz)`);
  }
  return `(${all.join(' AND ')})`;
}

function columnsOf(action: string, stored: AuditEntry['columns']): AuditEntry['columns'] {
  if (!stored) return action === 'PLAN SCAN' ? UNTOLD_COLUMNS : undefined;
  return stored.map(({ name, served = 'UNKNOWN', ...tags }) => ({ name, served, ...tags }));
}

function entryOf(found: FoundRecord): AuditEntry {
  const { object_id: id, object_kind: kind, object_name: name } = found;
  const details = JSON.parse(found.details) as Partial<AuditEntry>;
  return {
    ...details,
    ...(JSON.parse(found.end_details ?? '{}') as Partial<AuditEntry>),
    columns: columnsOf(found.action, details.columns),
    id: found.id,
    time: found.time,
    principalId: found.principal_id ?? undefined,
    principalName: found.principal_name,
    door: found.door,
    action: found.action,
    outcome: found.end_outcome ?? found.outcome,
    object: id === null ? undefined : { id, kind: kind ?? '', name: name ?? '' },
    statement: found.statement ?? undefined,
    predicate: found.predicate ?? undefined,
    reason: found.reason ?? undefined,
    finishedAt: found.end_time ?? undefined,
  };
}
