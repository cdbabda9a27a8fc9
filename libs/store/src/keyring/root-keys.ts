import { randomBytes } from 'node:crypto';
import { WeirError } from '#lib/errors';
import type { Database } from '../transactions/database.js';
import { deriveKey, seal, unseal } from './cipher.js';

const MIN_MASTER_KEY_LENGTH = 32;

interface StoredKey {
  readonly version: number;
  readonly material: Buffer;
  readonly wrapped: boolean;
}

/** The keyring's table: one random key for each version, wrapped by the master key if there is one. */
export class RootKeys {
  private readonly wrappingKey: Buffer | undefined;

  constructor(
    private readonly database: Database,
    masterKey: string | undefined,
  ) {
    if (masterKey !== undefined && masterKey.length < MIN_MASTER_KEY_LENGTH) {
      throw new WeirError(
        'INVALID_CONFIGURATION',
        `WEIR_MASTER_KEY needs at least ${MIN_MASTER_KEY_LENGTH} characters`,
        {
          suggestion: 'Make one with: openssl rand -base64 32',
        },
      );
    }
    this.wrappingKey = masterKey === undefined ? undefined : deriveKey(masterKey, 'master key');
  }

  /** Makes the first key, and wraps those that are not yet wrapped. Gives the newest version. */
  prepare(): Promise<number> {
    return this.database.transaction(async () => {
      await this.database.query('LOCK TABLE keyring IN EXCLUSIVE MODE');
      const stored = await this.database.query<StoredKey>('SELECT * FROM keyring ORDER BY version');
      if (stored.length === 0) await this.save(1, randomBytes(32));
      for (const key of stored) {
        const material = this.unwrap(key);
        if (this.wrappingKey && !key.wrapped) await this.save(key.version, material);
      }
      return stored.at(-1)?.version ?? 1;
    });
  }

  async load(): Promise<Map<number, Buffer>> {
    const stored = await this.database.query<StoredKey>('SELECT * FROM keyring');
    // Otherwise someone who can write to the database could add a key of their own.
    const trusted = stored.filter((key) => key.wrapped || !this.wrappingKey);
    return new Map(trusted.map((key) => [key.version, this.unwrap(key)]));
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
