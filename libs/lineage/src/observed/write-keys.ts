import { Injectable } from '@nestjs/common';
import { LessThan } from 'typeorm';
import type { Reader } from '#lib/audit';
import { VendingHooks } from '#lib/governed-read/internal';
import { Periodic } from '#lib/store';
import { Database } from '#lib/store/internal';
import { idOf } from '../datasets/dataset.js';
import { WriteKeyEntity } from '../lineage.entities.js';

type Key = Omit<WriteKeyEntity, 'locationId'>;

const SWEEP_MS = 3_600_000;
/** A commit that is harvested later than this has no known writer. */
const KNOWN_MS = 7 * 24 * 3_600_000;
/** The hour more is for replicas whose clocks differ. */
const KEPT_MS = KNOWN_MS + 3_600_000;

/** A location can be too long for an index. */
const locationId = (url: string): string => idOf(url.replace(/\/+$/, ''));

const KEYS = `
  SELECT principal_id AS "principalId", principal_name AS "principalName", issued_at AS "issuedAt", expires_at AS "expiresAt"
  FROM write_keys WHERE location_id = ANY($1::uuid[]) AND expires_at > $2 AND issued_at <= $3 ORDER BY issued_at`;

/** Remembers who could write where and when. Keys go by location, since a table is often written before it is registered. */
@Injectable()
export class WriteKeys {
  constructor(
    private readonly database: Database,
    hooks: VendingHooks,
  ) {
    hooks.writeKeyListeners.add(async ({ principalId, principalName }, { url, expiresAt }) => {
      await database.query('INSERT INTO write_keys VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING', [
        locationId(url),
        expiresAt,
        new Date(),
        principalId,
        principalName,
      ]);
    });
    const sweeps = new Periodic('Forgetting who held write keys', SWEEP_MS, () => this.sweep());
    database.beforeClose(() => sweeps.stop());
  }

  async sweep(): Promise<void> {
    await this.database
      .repository(WriteKeyEntity)
      .delete({ expiresAt: LessThan(new Date(Date.now() - KEPT_MS)) });
  }

  /** For each of the rising times, the one principal with keys to the location or a folder above it, if there was just one. */
  async soleHolders(location: string, times: readonly Date[]): Promise<(Reader | undefined)[]> {
    const folders = location.split('/').map((_, last, parts) => parts.slice(0, last + 1).join('/'));
    const keys = await this.database.query<Key>(KEYS, [folders.map(locationId), times[0], times.at(-1)]);
    let held: Key[] = [];
    let next = 0;
    // Before that, one of two holders may have been forgotten.
    const knownSince = Date.now() - KNOWN_MS;
    return times.map((time) => {
      if (+time < knownSince) return undefined;
      while (next < keys.length && keys[next]!.issuedAt <= time) held.push(keys[next++]!);
      held = held.filter(({ expiresAt }) => expiresAt > time);
      const latest = held.at(-1);
      return held.every(({ principalId }) => principalId === latest?.principalId) ? latest : undefined;
    });
  }
}
