import { createHmac, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Any, ArrayOverlap, LessThan, Raw, type Repository } from 'typeorm';
import { canonicalValue, type Matching } from '#lib/core';
import { WeirError } from '#lib/errors';
import { pageBounds, toPage, UUID, type Page, type PageRequest } from '#lib/store';
import { Database, Keyring } from '#lib/store/internal';
import { CertificateEntity, ErasureEntity } from './erasure.entities.js';
import { isSettled, reopened, reopenedForKeys } from './erasure.js';
import type { Certificate, ErasureState, StoredErasure, UntaggedColumn } from './erasure.js';

const contextOf = (id: string): string => `erasure ${id}`;

type NewErasure = Pick<
  StoredErasure,
  | 'dryRun'
  | 'matching'
  | 'tag'
  | 'tagValue'
  | 'followTag'
  | 'followTagValue'
  | 'scopeId'
  | 'scope'
  | 'principalId'
  | 'principal'
>;

/** What a request keeps encrypted. */
export interface Secrets {
  readonly values: readonly string[];
  /** Those that FOLLOW TAG has collected so far. */
  readonly keys: readonly string[];
}

/** Another writer may yet replace one of the request's commits. */
const MAY_REOPEN = `EXISTS (SELECT FROM table_writes w WHERE w.request_id = erasures.id::text AND w.state IN ('WRITING', 'COMMITTED'))`;

/** Erasure requests and their certificates. A request's values are kept, encrypted, only while it may run again. */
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
    const valueHashes = await Promise.all(
      values.map((value) => this.hash(canonicalValue(value), this.keyring.currentVersion)),
    );
    const sealedValues = await this.keyring.encrypt(JSON.stringify(values), contextOf(id));
    await this.erasures.insert({ ...erasure, id, valueHashes, sealedValues });
    return this.erasures.findOneByOrFail({ id });
  }

  async get(id: string): Promise<StoredErasure | undefined> {
    return (UUID.test(id) && (await this.erasures.findOneBy({ id }))) || undefined;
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
    const { principalId, scopeIds, hashes } = filter;
    const visible = principalId ? [{ principalId }, { scopeId: Any(scopeIds) }] : [{}];
    const wanted = {
      ...(hashes && { valueHashes: ArrayOverlap(hashes) }),
      ...(after !== undefined && { seq: LessThan(after) }),
    };
    const rows = await this.erasures.find({
      where: visible.map((each) => ({ ...each, ...wanted })),
      order: { seq: 'DESC' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ seq }) => seq);
  }

  scopeIds(): Promise<string[]> {
    return this.database.distinct(ErasureEntity, 'scopeId');
  }

  async pending(): Promise<(StoredErasure & { isDue: boolean })[]> {
    const due = new Set(
      await this.database.distinct(ErasureEntity, 'id', {
        state: 'PENDING',
        retryAt: Raw((time) => `${time} <= now()`),
      }),
    );
    const rows = await this.erasures.find({ where: { state: 'PENDING' }, order: { seq: 'ASC' } });
    return rows.map((row) => ({ ...row, isDue: due.has(row.id) }));
  }

  /** Under every version of the key, so that a rotation hides no record. Not inside a transaction. */
  async hashesOf(value: string): Promise<string[]> {
    await this.keyring.refresh();
    const versions = Array.from({ length: this.keyring.currentVersion }, (_, i) => i + 1).filter(
      (version) => !this.keyring.lostVersions.includes(version),
    );
    const spellings = [...new Set([value, canonicalValue(value)])];
    return Promise.all(versions.flatMap((version) => spellings.map((one) => this.hash(one, version))));
  }

  /** Whether any of these requests has hashes that no value can be matched with, since their key was lost. */
  async hasUnsearchable(principalId: string | undefined, scopeIds: readonly string[]): Promise<boolean> {
    const rows = await this.database.query(
      `SELECT FROM erasures WHERE ($1::uuid IS NULL OR principal_id = $1 OR scope_id = ANY($2::uuid[]))
         AND split_part(value_hashes[1], '.', 1) = ANY($3::text[]) LIMIT 1`,
      [principalId, scopeIds, this.keyring.lostVersions.map((version) => `v${version}`)],
    );
    return rows.length > 0;
  }

  /** Undefined where the request is no longer pending. A run that dies is tried again soon. */
  async begin(id: string, jobId: string): Promise<({ erasure: StoredErasure } & Secrets) | undefined> {
    const [row] = await this.database.query<{ sealed: string }>(
      `UPDATE erasures SET job_id = $2, retry_at = now() + interval '15 minutes', reopened_table_ids = '{}'
       WHERE id = $1 AND state = 'PENDING' RETURNING sealed_values AS sealed`,
      [id, jobId],
    );
    if (!row) return undefined;
    const erasure = await this.erasures.findOneByOrFail({ id });
    const secrets: Secrets | string[] = JSON.parse(await this.keyring.decrypt(row.sealed, contextOf(id)));
    return { erasure, ...(Array.isArray(secrets) ? { values: secrets, keys: [] } : secrets) };
  }

  /** Stores more keys, and in the same transaction takes up the finished tables that could hold them. */
  async keepKeys(id: string, secrets: Secrets): Promise<Certificate[]> {
    const sealedValues = await this.keyring.encrypt(JSON.stringify(secrets), contextOf(id));
    return this.database.transaction(async () => {
      const { affected } = await this.erasures.update({ id, state: 'PENDING' }, { sealedValues });
      if (!affected) throw new WeirError('CANCELLED', 'The erasure has ended');
      const finished = (await this.certificatesOf(id)).filter((one) => one.following && isSettled(one));
      const again = finished.map(reopenedForKeys);
      for (const one of again) await this.certify(id, one);
      return again;
    });
  }

  /** Holds the request until the transaction ends. Gives the tables that were reopened since its run began. */
  async lock(id: string): Promise<string[]> {
    const [row] = await this.database.query<{ ids: string[] }>(
      'SELECT reopened_table_ids::text[] AS ids FROM erasures WHERE id = $1 FOR UPDATE',
      [id],
    );
    return row?.ids ?? [];
  }

  /** The commit that the request made to the table at that location was replaced. */
  reopen(id: string, location: string): Promise<void> {
    return this.database.transaction(async () => {
      await this.lock(id);
      const certificate = (await this.certificatesOf(id)).find((one) => one.location === location);
      if (!certificate) return;
      await this.certify(id, reopened(certificate));
      await this.database.query(
        `UPDATE erasures SET state = 'PENDING', finished_at = NULL, retry_at = now(), reopened_table_ids = reopened_table_ids || $2::uuid
         WHERE id = $1 AND sealed_values IS NOT NULL`,
        [id, certificate.tableId],
      );
    });
  }

  /** Near matches may stand in the texts about any table, so ignoring case takes up the finished ones again. */
  async setMatching(id: string, matching: Matching): Promise<void> {
    await this.erasures.update({ id }, { matching, retryAt: () => 'now()' });
    for (const one of matching === 'IGNORING_CASE' ? await this.certificatesOf(id) : [])
      if (isSettled(one))
        await this.certify(id, { ...one, outcome: 'FAILED', reason: 'The run has not finished.' });
  }

  /** The principal's other pending requests for the same values, which have not been told how to match them. */
  async undecidedLike({ id }: StoredErasure): Promise<string[]> {
    const rows = await this.database.query<Pick<ErasureEntity, 'id'>>(
      `SELECT e.id FROM erasures e JOIN erasures same USING (principal_id, scope_id, tag)
       WHERE same.id = $1 AND e.state = 'PENDING' AND e.matching IS NULL AND NOT e.dry_run
         AND e.tag_value IS NOT DISTINCT FROM same.tag_value AND e.value_hashes <@ same.value_hashes
         AND (e.follow_tag, e.follow_tag_value) IS NOT DISTINCT FROM (same.follow_tag, same.follow_tag_value)`,
      [id],
    );
    return rows.map((row) => row.id);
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

  async end(id: string, state: Exclude<ErasureState, 'PENDING'>): Promise<void> {
    await this.database.query(
      `UPDATE erasures SET state = $2, finished_at = now(),
         sealed_values = CASE WHEN $2 = 'DONE' AND ${MAY_REOPEN} THEN sealed_values END
       WHERE id = $1 AND state = 'PENDING'`,
      [id, state],
    );
  }

  async forgetFinishedValues(): Promise<void> {
    await this.database.query(
      `UPDATE erasures SET sealed_values = NULL WHERE state = 'DONE' AND sealed_values IS NOT NULL AND NOT ${MAY_REOPEN}`,
    );
  }

  async moveCertificate(id: string, fromTableId: string, toTableId: string): Promise<void> {
    const certificate = (await this.certificatesOf(id)).find(({ tableId }) => tableId === fromTableId);
    await this.database.transaction(async () => {
      await this.certificates.delete({ erasureId: id, tableId: fromTableId });
      if (certificate) await this.certify(id, { ...certificate, tableId: toTableId });
    });
  }

  async certificatesOf(id: string): Promise<Certificate[]> {
    const rows = await this.certificates.findBy({ erasureId: id });
    // PostgreSQL cannot look into JSON that holds a NUL, as a failure's reason may.
    return rows.map(({ certificate }) => certificate).sort((a, b) => a.table.localeCompare(b.table, 'en'));
  }

  async certify(id: string, certificate: Certificate): Promise<void> {
    await this.certificates.upsert({ erasureId: id, tableId: certificate.tableId, certificate }, [
      'erasureId',
      'tableId',
    ]);
  }

  private async hash(value: string, version: number): Promise<string> {
    const key = await this.keyring.derive('erased value', version);
    return `v${version}.${createHmac('sha256', key).update(value).digest('base64url')}`;
  }

  private get certificates(): Repository<CertificateEntity> {
    return this.database.repository(CertificateEntity);
  }

  private get erasures(): Repository<ErasureEntity> {
    return this.database.repository(ErasureEntity);
  }
}
