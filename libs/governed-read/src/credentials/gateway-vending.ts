import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, denied, targetOf } from '#lib/catalog';
import { KeySecrets } from '#lib/identity/internal';
import type { Name } from '#lib/sql';
import { BUCKET } from '../files/gateway/keys.js';
import type { Servable } from '../files/servable.js';
import type { StorageAccess, StorageOperation } from './storage-access.js';

const LIFETIME_MS = 3_600_000;
const REUSED_MS = 60_000;

/** Gives out locations and keys of the gateway, to restricted readers too. The gateway audits what it serves. */
@Injectable()
export class GatewayVending {
  private readonly recent = new LRUCache<string, StorageAccess>({
    max: 1000,
    ttl: REUSED_MS,
    ttlAutopurge: true,
  });

  constructor(
    private readonly secrets: KeySecrets,
    private readonly audit: AuditTrail,
  ) {}

  async accessTo(
    caller: Caller,
    { securable, revision }: Pick<Servable, 'securable' | 'revision'>,
    operation: StorageOperation,
  ): Promise<StorageAccess> {
    const url = this.urlOf(targetOf(securable).name);
    if (operation !== 'READ')
      throw denied(
        securable,
        'The gateway is read-only',
        "Write through SQL, or the Unity API's plain mode.",
      );
    const keys = await this.secrets.temporaryKey(caller, securable.id, LIFETIME_MS);
    await this.audit.record(caller, {
      action: 'VEND ACCESS KEY',
      object: auditObjectOf(securable),
      revision,
      outcome: 'ALLOWED',
      reason: `Key ${keys.accessKeyId}, good until ${keys.expiresAt.toISOString()}, to read ${url}`,
    });
    return { url, keys: { kind: 's3', ...keys }, expiresAt: keys.expiresAt };
  }

  /** For clients that ask before every query. Within a minute a credential gets the same keys, whose record is durable. */
  async recentAccessTo(caller: Caller, servable: Servable): Promise<StorageAccess> {
    const { principalId, tokenId, issuedAt, expiresAt, door } = caller;
    const { securable, revision } = servable;
    const key = JSON.stringify([principalId, tokenId, issuedAt, expiresAt, door, securable.id, revision]);
    let access = this.recent.get(key);
    if (!access || access.expiresAt.getTime() <= Date.now())
      this.recent.set(key, (access = await this.accessTo(caller, servable, 'READ')));
    return access;
  }

  urlOf(name: Name): string {
    return `s3://${BUCKET}/${name.join('/')}`;
  }
}
