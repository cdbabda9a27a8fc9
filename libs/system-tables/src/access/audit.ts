import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import type { AuditColumn, AuditEntry, Caller, Outcome } from '#lib/audit';
import { AuditReview } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { type Expr, Types } from '#lib/expr';
import { columnOf, count, json, pairs, text, time } from '#lib/query';
import {
  arrayOf,
  type Batches,
  type Columns,
  day,
  defineTable,
  integer,
  nulls,
  struct,
} from '../definition.js';
import { namesWhere, timesWhere } from '../narrowing.js';

const PAGE_SIZE = 1000;
const TIME_COLUMNS = ['event_time', 'event_date'];
const NAME_COLUMNS = { principal: 'user_identity.email', object: 'object_name', action: 'action_name' };
const STATUS: Record<Outcome, number> = { ALLOWED: 200, DENIED: 403, CANCELLED: 499, FAILED: 500 };

type TagValues = ReadonlyMap<string, ReadonlySet<string>>;

const tagValues = columnOf<TagValues>(
  {
    kind: 'map',
    key: Types.string,
    value: { kind: 'array', element: Types.string, containsNull: false },
    valueContainsNull: false,
  },
  (byKey) => [...byKey].map(([key, values]) => [key, [...values]] as const),
);

/** A column, its table, a clone's sources and the views on the way can each give a key another value. */
function tagValuesOf(entry: AuditEntry, column: AuditColumn): TagValues {
  const sets = [column, entry].flatMap(({ tags = {}, sourceTags = [] }) => [tags, ...sourceTags]);
  const byKey = new Map<string, Set<string>>();
  for (const tags of [...sets, ...Object.values(entry.viewTags ?? {})])
    for (const [key, value] of Object.entries(tags))
      byKey.set(key, (byKey.get(key) ?? new Set<string>()).add(value ?? ''));
  return byKey;
}

const COLUMNS: Columns<AuditEntry> = {
  ...nulls(Types.string, 'account_id', 'workspace_id', 'version'),
  event_time: time((entry) => entry.time),
  event_date: day((entry) => entry.time),
  ...nulls(Types.string, 'source_ip_address', 'user_agent', 'session_id'),
  user_identity: struct<AuditEntry>({
    email: text(({ principalName }) => principalName),
    ...nulls(Types.string, 'subject_name'),
  }),
  service_name: text(({ door }) => door),
  action_name: text(({ action }) => action),
  request_id: text(({ requestId }) => requestId),
  request_params: pairs(({ object }) => (object ? [['full_name_arg', object.name]] : [])),
  response: struct<AuditEntry>({
    status_code: integer(({ outcome }) => STATUS[outcome]),
    error_message: text(({ reason }) => reason),
    ...nulls(Types.string, 'result'),
  }),
  ...nulls(Types.string, 'audit_level'),
  event_id: text(({ id }) => id),
  identity_metadata: struct<AuditEntry>({
    run_by: text(({ principalName }) => principalName),
    run_as: text(({ principalName, onBehalfOf }) => onBehalfOf ?? principalName),
  }),
  outcome: text(({ outcome }) => outcome),
  object_type: text(({ object }) => object?.kind),
  object_name: text(({ object }) => object?.name),
  object_version: count(({ version }) => version),
  object_tags: pairs(({ tags }) => tags && Object.entries(tags)),
  columns: arrayOf(
    (entry) => entry.columns?.map((column) => ({ ...column, entry })),
    struct<AuditColumn & { entry: AuditEntry }>({
      name: text(({ name }) => name),
      served: text(({ served }) => served),
      tags: pairs(({ tags }) => Object.entries(tags)),
      tag_values: tagValues((column) => tagValuesOf(column.entry, column)),
    }),
  ),
  on_behalf_of: text(({ onBehalfOf }) => onBehalfOf),
  statement: text(({ statement }) => statement),
  predicate: text(({ predicate }) => predicate),
  row_count: count(({ rows }) => rows),
  byte_count: count(({ bytes }) => bytes),
  before: json(({ before }) => before),
  after: json(({ after }) => after),
  finished_at: time(({ finishedAt }) => finishedAt),
};

@Injectable()
export class AuditTable {
  constructor(private readonly review: AuditReview) {}

  define(): Record<'audit', SystemTable> {
    const audit = defineTable(
      {
        nameColumns: Object.values(NAME_COLUMNS),
        timeColumns: TIME_COLUMNS,
        admit: async (subject, use) => {
          const warnings = await this.review.requireAudits(subject);
          if (use === 'copy')
            throw new WeirError('NOT_SUPPORTED', 'A write cannot read system.access.audit', {
              suggestion: 'The trail quotes values, and an erasure could not blank them in a copy.',
            });
          return warnings;
        },
        items: (caller, { where }) => this.entries(caller, where),
      },
      COLUMNS,
    );
    return { audit };
  }

  private async *entries(caller: Caller, where: Expr): Batches<AuditEntry> {
    const filter = {
      ...timesWhere(where, TIME_COLUMNS),
      names: {
        principal: namesWhere(where, [NAME_COLUMNS.principal]),
        object: namesWhere(where, [NAME_COLUMNS.object]),
        action: namesWhere(where, [NAME_COLUMNS.action]),
      },
    };
    let after: string | undefined;
    do {
      const page = await this.review.query(caller, filter, { first: PAGE_SIZE, after });
      yield page.items;
      after = page.hasNext ? page.cursors.at(-1) : undefined;
    } while (after !== undefined);
  }
}
