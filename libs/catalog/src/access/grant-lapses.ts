import { Injectable } from '@nestjs/common';
import type { Actor } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Gatekeeper } from '#lib/identity';
import { Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import { GRANT_RECORDS, grantsQuery, type GrantsRecord } from './grant-records.js';

const WEIR: Actor = { principalName: '(weir)', door: 'schedule' };
/** How long the next expiry is trusted, since another replica may have made an earlier one. A grant lasts longer than this. */
const TRUST_MS = 250;
const IDLE_CHECK_MS = 60_000;

/** Removes expired grants before anything is decided, so that one never outlives a restart or an outage. */
@Injectable()
export class GrantLapses {
  private nextLookAt = 0;
  private looking: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly audit: AuditTrail,
    gatekeeper: Gatekeeper,
  ) {
    gatekeeper.beforeDeciding(({ requestId }) =>
      Date.now() < this.nextLookAt ? undefined : this.settle(requestId),
    );
    const idle = new Periodic('Ending expired grants', IDLE_CHECK_MS, () => this.settle());
    database.beforeClose(() => idle.stop());
  }

  private async settle(requestId?: string): Promise<void> {
    const asked = Date.now();
    while (asked >= this.nextLookAt) {
      await (this.looking ??= this.look(requestId).finally(() => (this.looking = undefined)));
    }
  }

  private async look(requestId: string | undefined): Promise<void> {
    const started = Date.now();
    const next = await this.database.read(() => this.nextExpiry(), requestId);
    if (next <= Date.now()) await this.database.change(() => this.removeExpired());
    else this.nextLookAt = Math.min(next, started + TRUST_MS);
  }

  private async nextExpiry(): Promise<number> {
    const expiring =
      this.database.inMemory(GRANT_RECORDS)?.where('expiring', 'true') ??
      (await this.database.query<GrantsRecord>(grantsQuery('expires_at IS NOT NULL')));
    return nextExpiryIn(expiring);
  }

  private async removeExpired(): Promise<void> {
    const lapsed = await this.database.query<{
      securableId: string;
      principal: string;
      privileges: string[];
    }>(
      `WITH lapsed AS (DELETE FROM grants WHERE expires_at <= $1 RETURNING *)
       SELECT securable_id AS "securableId", name AS principal, array_agg(effect || ' ' || privilege) AS privileges
       FROM lapsed JOIN principals ON id = principal_id GROUP BY securable_id, name`,
      [new Date(Date.now())],
    );
    for (const { securableId, ...before } of lapsed) {
      const securable = await this.securables.byId(securableId);
      if (securable)
        await this.audit.recordChange(WEIR, { action: 'LAPSE', object: auditObjectOf(securable), before });
    }
  }
}

/** When the first of their grants ends, or has ended. Infinity where none does. */
export function nextExpiryIn(records: readonly GrantsRecord[]): number {
  let next = Infinity;
  for (const { grants } of records) for (const grant of grants) next = Math.min(next, grant[3] ?? Infinity);
  return next;
}
