import { Injectable } from '@nestjs/common';
import type { MissingPrivilege } from '#lib/catalog';
import type { Grant, Securable } from '#lib/policy';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { AccessRequestEntity } from './access-request.entity.js';

type StoredState = AccessRequestEntity['state'] | 'LAPSED';
/** INCOMPLETE is approved, while the requester lacks something that the access needs. */
export type RequestState = StoredState | 'INCOMPLETE';

export interface StoredRequest extends Readonly<Omit<AccessRequestEntity, 'state'>> {
  readonly requester: string;
  readonly state: StoredState;
}

export interface AccessRequest extends Omit<StoredRequest, 'state'> {
  readonly state: RequestState;
  readonly missing: readonly MissingPrivilege[];
  readonly on: Pick<Securable, 'kind' | 'fullName'>;
  readonly mayDecide: boolean;
}

export interface Ending {
  readonly state: 'APPROVED' | 'DECLINED' | 'WITHDRAWN';
  readonly note?: string | undefined;
  readonly until?: Date | undefined;
}

/** `$1` is the time now. */
const REQUESTS = `(
  SELECT r.id, securable_id AS "securableId", requester_id AS "requesterId", p.name AS requester, privileges, reason,
    CASE WHEN state = 'APPROVED' AND until <= $1 THEN 'LAPSED' ELSE state END AS state, r.created_at AS "createdAt",
    decided_by AS "decidedBy", decided_at AS "decidedAt", note, until,
    (to_char(r.created_at, 'YYYYMMDDHH24MISSMS') || r.id) COLLATE "C" AS key
  FROM access_requests r JOIN principals p ON p.id = requester_id) requests`;

/** The table of access requests. It checks no access. */
@Injectable()
export class RequestStore {
  constructor(private readonly database: Database) {}

  /** Undefined where the requester already waits for an answer on that securable. */
  async add(
    request: Pick<StoredRequest, 'securableId' | 'requesterId' | 'privileges' | 'reason'>,
  ): Promise<string | undefined> {
    const [row] = await this.database.query<{ id: string }>(
      `INSERT INTO access_requests (securable_id, requester_id, privileges, reason) VALUES ($1, $2, $3, $4)
       ON CONFLICT DO NOTHING RETURNING id`,
      [request.securableId, request.requesterId, request.privileges, request.reason],
    );
    return row?.id;
  }

  async get(id: string): Promise<StoredRequest | undefined> {
    return (
      await this.database.query<StoredRequest>(`SELECT * FROM ${REQUESTS} WHERE id = $2`, [new Date(), id])
    )[0];
  }

  async end(id: string, decidedBy: string, { state, note, until }: Ending): Promise<void> {
    await this.database
      .repository(AccessRequestEntity)
      .update(
        { id },
        { state, decidedBy, decidedAt: () => 'now()', note: note ?? null, until: until ?? null },
      );
  }

  /** Ends the running approvals of which these were the last grants. */
  async markRevoked(revoked: readonly Grant[]): Promise<void> {
    await this.database.query(
      `UPDATE access_requests r SET state = 'REVOKED'
       WHERE state = 'APPROVED' AND (until IS NULL OR until > $1)
         AND (securable_id, requester_id) IN (SELECT * FROM unnest($2::uuid[], $3::uuid[]))
         AND NOT EXISTS (
           SELECT FROM grants g
           WHERE g.securable_id = r.securable_id AND g.principal_id = r.requester_id
             AND g.effect = 'ALLOW' AND g.privilege = ANY(r.privileges))`,
      [new Date(), revoked.map((grant) => grant.securableId), revoked.map((grant) => grant.principalId)],
    );
  }

  async securableIds(state: StoredState | undefined): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>(
      `SELECT DISTINCT "securableId" AS id FROM ${REQUESTS} WHERE state = coalesce($2, state)`,
      [new Date(), state],
    );
    return rows.map(({ id }) => id);
  }

  /** Newest first: all on `managed`, and the requester's own on `visible`. */
  async list(
    filter: { state: StoredState | undefined; requesterId: string; visible: string[]; managed: string[] },
    page: PageRequest,
  ): Promise<Page<StoredRequest>> {
    const { limit, after } = pageBounds(page);
    const rows = await this.database.query<StoredRequest & { key: string }>(
      `SELECT * FROM ${REQUESTS}
       WHERE state = coalesce($2, state) AND ($6::text IS NULL OR key < $6)
         AND ("securableId" = ANY($3::uuid[]) OR "requesterId" = $4 AND "securableId" = ANY($5::uuid[]))
       ORDER BY key DESC LIMIT $7`,
      [new Date(), filter.state, filter.managed, filter.requesterId, filter.visible, after, limit + 1],
    );
    return toPage(rows, limit, ({ key }) => key);
  }
}
