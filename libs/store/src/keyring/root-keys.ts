import { randomBytes } from 'node:crypto';
import { WeirError } from '#lib/errors';
import type { Database } from '../transactions/database.js';
import { deriveKey, seal, unseal } from './cipher.js';

const MIN_MASTER_KEY_LENGTH = 32;

interface StoredKey {
  readonly version: number;
  readonly material: Buffer;
  readonly wrapped: boolean;
  readonly createdAt: Date;
}

export interface MasterKeys {
  /** Wraps the keyring's keys, so that a copy of the database does not reveal them. */
  readonly masterKey?: string | undefined;
  /** What it wraps is wrapped again by `masterKey`. */
  readonly previousMasterKey?: string | undefined;
}

export interface RootKey {
  readonly material: Buffer;
  readonly createdAt: Date;
}

/** The keyring's table: one random key for each version, wrapped by the master key if there is one. */
export class RootKeys {
  private readonly wrappingKey: Buffer | undefined;
  private readonly previousKey: Buffer | undefined;

  constructor(
    private readonly database: Database,
    { masterKey, previousMasterKey }: MasterKeys,
  ) {
    if (masterKey !== undefined && masterKey.length < MIN_MASTER_KEY_LENGTH) {
      throw new WeirError(
        'INVALID_CONFIGURATION',
        `WEIR_MASTER_KEY needs at least ${MIN_MASTER_KEY_LENGTH} characters`,
        { suggestion: 'Make one with: openssl rand -base64 32' },
      );
    }
    [this.wrappingKey, this.previousKey] = [masterKey, previousMasterKey].map((key) =>
      key === undefined ? undefined : deriveKey(key, 'master key'),
    );
  }

  /** Makes the first key, and wraps those that the master key does not wrap yet. */
  prepare(): Promise<void> {
    return this.locked(async (stored) => {
      if (stored.length === 0) await this.save(1, randomBytes(32));
      const wasWrapped = stored.some((key) => key.wrapped);
      for (const key of stored.filter(({ wrapped }) => wrapped || !wasWrapped)) {
        const earlier = this.previousKey && unseal(this.previousKey, key.material, `key ${key.version}`);
        const material = earlier && this.wrappingKey ? earlier : this.unwrap(key);
        if (this.wrappingKey && (earlier || !key.wrapped)) await this.save(key.version, material);
      }
    });
  }

  add(): Promise<void> {
    return this.locked(async (stored) => {
      // A server that still has an earlier master key must not add a key that the others cannot unwrap.
      for (const key of stored) this.unwrap(key);
      await this.save((stored.at(-1)?.version ?? 0) + 1, randomBytes(32));
    });
  }

  async loadAfter(version: number): Promise<Map<number, RootKey>> {
    // Otherwise someone who can write to the database could add a key of their own.
    const trusted = (await this.stored(version)).filter((key) => key.wrapped || !this.wrappingKey);
    return new Map(
      trusted.map((key) => [key.version, { material: this.unwrap(key), createdAt: key.createdAt }]),
    );
  }

  private stored(after = 0): Promise<StoredKey[]> {
    return this.database.query<StoredKey>(
      'SELECT version, material, wrapped, created_at AS "createdAt" FROM keyring WHERE version > $1 ORDER BY version',
      [after],
    );
  }

  private locked(work: (stored: StoredKey[]) => Promise<void>): Promise<void> {
    return this.database.transaction(async () => {
      await this.database.query('LOCK TABLE keyring IN EXCLUSIVE MODE');
      await work(await this.stored());
    });
  }

  private async save(version: number, material: Buffer): Promise<void> {
    const { wrappingKey } = this;
    await this.database.query(
      `INSERT INTO keyring (version, material, wrapped) VALUES ($1, $2, $3)
       ON CONFLICT (version) DO UPDATE SET material = $2, wrapped = $3`,
      [
        version,
        wrappingKey ? seal(wrappingKey, material, `key ${version}`) : material,
        wrappingKey !== undefined,
      ],
    );
  }

  private unwrap({ version, material, wrapped }: StoredKey): Buffer {
    if (!wrapped) return material;
    if (!this.wrappingKey) {
      throw new WeirError(
        'INVALID_CONFIGURATION',
        "This store's keys are wrapped by a master key, and WEIR_MASTER_KEY is not set",
      );
    }
    const key = unseal(this.wrappingKey, material, `key ${version}`);
    if (key) return key;
    throw new WeirError(
      'INVALID_CONFIGURATION',
      "WEIR_MASTER_KEY is not the key that wraps this store's keys",
    );
  }
}
