import { createHmac, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { WeirError } from '#lib/errors';
import type { Database } from '../transactions/database.js';
import { deriveKey, seal, unseal } from './cipher.js';
import { RootKeys } from './root-keys.js';

const VERSIONED = /^v([1-9]\d{0,8})\.([\w-]+)$/;

/** Keys for hashing, signing and encryption, the same on every replica. Each result names its key's version. */
export class Keyring {
  // Truly private, so that no logger can print them.
  readonly #derived = new LRUCache<string, Buffer>({ max: 1000 });
  readonly #store: RootKeys;
  #roots: Map<number, Buffer>;

  private constructor(
    readonly currentVersion: number,
    store: RootKeys,
    roots: Map<number, Buffer>,
  ) {
    this.#store = store;
    this.#roots = roots;
  }

  static async open(database: Database, masterKey: string | undefined): Promise<Keyring> {
    const store = new RootKeys(database, masterKey);
    return new Keyring(await store.prepare(), store, await store.load());
  }

  /** 32 bytes that are of no use for any other purpose. */
  async derive(purpose: string, version = this.currentVersion): Promise<Buffer> {
    const key = await this.find(purpose, version);
    if (!key) throw new WeirError('INVALID_CONFIGURATION', `The keyring has no key of version ${version}`);
    return key;
  }

  /** A signature that is safe in a URL. */
  async sign(purpose: string, text: string): Promise<string> {
    return signature(await this.derive(`sign ${purpose}`), this.currentVersion, text);
  }

  async verify(purpose: string, text: string, signed: string): Promise<boolean> {
    const version = Number(VERSIONED.exec(signed)?.[1]);
    const key = version ? await this.find(`sign ${purpose}`, version) : undefined;
    if (!key) return false;
    const expected = signature(key, version, text);
    return expected.length === signed.length && timingSafeEqual(Buffer.from(expected), Buffer.from(signed));
  }

  /** `context` names where the result is kept, so that it cannot be moved elsewhere and decrypted there. */
  async encrypt(text: string, context: string): Promise<string> {
    const sealed = seal(await this.derive('encrypt'), Buffer.from(text), context);
    return `v${this.currentVersion}.${sealed.toString('base64url')}`;
  }

  async decrypt(sealed: string, context: string): Promise<string> {
    const [, version, bytes] = VERSIONED.exec(sealed) ?? [];
    const plain =
      bytes &&
      unseal(await this.derive('encrypt', Number(version)), Buffer.from(bytes, 'base64url'), context);
    if (!plain) throw new WeirError('INTERNAL', 'A stored secret is damaged and cannot be decrypted');
    return plain.toString();
  }

  private async find(purpose: string, version: number): Promise<Buffer | undefined> {
    const name = `${version} ${purpose}`;
    const known = this.#derived.get(name);
    if (known) return known;
    // Another replica may have added the version since this one started.
    if (!this.#roots.has(version)) this.#roots = await this.#store.load();
    const root = this.#roots.get(version);
    const key = root && deriveKey(root, purpose);
    if (key) this.#derived.set(name, key);
    return key;
  }
}

function signature(key: Buffer, version: number, text: string): string {
  return `v${version}.${createHmac('sha256', key).update(text).digest('base64url')}`;
}
