import { createHmac, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { Database, Keyring, pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import type { Certificate, ErasureState, StoredErasure, UntaggedColumn } from './erasure.js';

const COLUMNS = `id, state, dry_run AS "dryRun", tag, tag_value AS "tagValue", scope_id AS "scopeId", scope,
  principal_id AS "principalId", principal, created_at AS "createdAt", finished_at AS "finishedAt",
  value_hashes AS "valueHashes", blanked_commits AS "blankedCommits", blanked_audit_records AS "blankedAuditRecords",
  untagged, job_id AS "jobId"`;

const contextOf = (id: string): string => `erasure ${id}`;

type NewErasure = Pick<
  StoredErasure,
  'dryRun' | 'tag' | 'tagValue' | 'scopeId' | 'scope' | 'principalId' | 'principal'
>;

/** Erasure requests and their certificates. A request's values are kept, encrypted, only while it is pending. */
@Injectable()
export class ErasureStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {
    keyring.track({ table: 'erasures', column: 'sealed_values', contextOf });
  }

  async add(erasure: NewErasure, values: readonly string[]): Promise<StoredErasure> {
    const id = randomUUID();
    const { dryRun, tag, tagValue, scopeId, scope, principalId, principal } = erasure;
    const hashes = await Promise.all(values.map((value) => this.hash(value, this.keyring.currentVersion)));
    const sealed = await this.keyring.encrypt(JSON.stringify(values), contextOf(id));
    const [added] = await this.database.query<StoredErasure>(
      `INSERT INTO erasures (id, dry_run, tag, tag_value, scope_id, scope, principal_id, principal, value_hashes, sealed_values)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING ${COLUMNS}`,
      [id, dryRun, tag, tagValue, scopeId, scope, principalId, principal, hashes, sealed],
    );
    return added!;
  }

  async get(id: string): Promise<StoredErasure | undefined> {
    if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id)) return undefined;
    return (
      await this.database.query<StoredErasure>(`SELECT ${COLUMNS} FROM erasures WHERE id = $1`, [id])
    )[0];
  }

  /** Newest first. Without a principal, everyone's. */
  async list(
    filter: {
      principalId: string | undefined;
      scopeIds: readonly string[];
      hashes: readonly string[] | undefined;
    },
    request: PageRequest | undefined,
  ): Promise<Page<StoredErasure>> {
    const { limit, after } = pageBounds(request);
    if (after !== undefined && !/^\d{1,18}$/.test(after))
      throw new WeirError('INVALID_ARGUMENT', 'The cursor is not one that Weir gave out');
    const rows = await this.database.query<StoredErasure & { position: string }>(
      `SELECT ${COLUMNS}, seq::text AS position FROM erasures
       WHERE ($1::uuid IS NULL OR principal_id = $1 OR scope_id = ANY($2::uuid[]))
         AND ($3::text[] IS NULL OR value_hashes && $3) AND ($4::bigint IS NULL OR seq < $4)
       ORDER BY seq DESC LIMIT ${limit + 1}`,
      [filter.principalId, filter.scopeIds, filter.hashes, after],
    );
    return toPage(rows, limit, ({ position }) => position);
  }

  async scopeIds(): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>('SELECT DISTINCT scope_id AS id FROM erasures');
    return rows.map(({ id }) => id);
  }

  pending(): Promise<(StoredErasure & { isDue: boolean })[]> {
    return this.database.query(
      `SELECT ${COLUMNS}, retry_at <= now() AS "isDue" FROM erasures WHERE state = 'PENDING' ORDER BY seq`,
    );
  }

  /** Under every version of the key, so that a rotation hides no record. Not inside a transaction. */
  async hashesOf(value: string): Promise<string[]> {
    await this.keyring.refresh();
    return Promise.all(
      Array.from({ length: this.keyring.currentVersion }, (_, i) => this.hash(value, i + 1)),
    );
  }

  /** Gives the values, or undefined where the request is no longer pending. A run that dies is tried again soon. */
  async begin(id: string, jobId: string): Promise<string[] | undefined> {
    const [row] = await this.database.query<{ sealed: string }>(
      `UPDATE erasures SET job_id = $2, retry_at = now() + interval '15 minutes'
       WHERE id = $1 AND state = 'PENDING' RETURNING sealed_values AS sealed`,
      [id, jobId],
    );
    return row && JSON.parse(await this.keyring.decrypt(row.sealed, contextOf(id)));
  }

  async note(
    id: string,
    untagged: readonly UntaggedColumn[],
    commits: number,
    records: number,
  ): Promise<void> {
    await this.database.query(
      `UPDATE erasures SET untagged = $2, blanked_commits = blanked_commits + $3,
         blanked_audit_records = blanked_audit_records + $4 WHERE id = $1`,
      [id, JSON.stringify(untagged), commits, records],
    );
  }

  async postpone(id: string, hours: number): Promise<void> {
    const sql = 'UPDATE erasures SET retry_at = now() + make_interval(hours => $2) WHERE id = $1';
    await this.database.query(sql, [id, hours]);
  }

  /** Forgets the values. */
  async end(id: string, state: Exclude<ErasureState, 'PENDING'>): Promise<void> {
    await this.database.query(
      `UPDATE erasures SET state = $2, sealed_values = NULL, finished_at = now() WHERE id = $1 AND state = 'PENDING'`,
      [id, state],
    );
  }

  async certificatesOf(id: string): Promise<Certificate[]> {
    const rows = await this.database.query<{ certificate: Certificate }>(
      `SELECT certificate FROM erasure_certificates WHERE erasure_id = $1 ORDER BY certificate->>'table'`,
      [id],
    );
    return rows.map(({ certificate }) => certificate);
  }

  async certify(id: string, certificate: Certificate): Promise<void> {
    await this.database.query(
      `INSERT INTO erasure_certificates VALUES ($1, $2, $3)
       ON CONFLICT (erasure_id, table_id) DO UPDATE SET certificate = excluded.certificate`,
      [id, certificate.tableId, JSON.stringify(certificate)],
    );
  }

  private async hash(value: string, version: number): Promise<string> {
    const key = await this.keyring.derive('erased value', version);
    return `v${version}.${createHmac('sha256', key).update(value).digest('base64url')}`;
  }
}
