import type { UserDelegationKey } from '@azure/storage-blob';
import { hasCode } from '#lib/errors';
import { type AzureSas, cannotScope, type KeyRequest } from '../scoped-keys.js';
import { blobNameOf, containerAt } from './azure-address.js';
import type { AzureConnection, Call } from './azure-connection.js';
import type { AzureCredential } from './azure-credential.js';
import { type SasGrant, signSas } from './azure-sas.js';
import { hasHierarchy } from './blob-listing.js';

/** Azure's clock may be behind. */
const SKEW_MS = 15 * 60_000;
/** How long a delegation key, or its refusal, is used again. */
const REUSE_MS = 10 * 60_000;

/** Makes short-lived SAS tokens, with the account's key or one that is delegated to the identity. */
export class AzureSigner {
  readonly #credential: AzureCredential;
  #delegated: { readonly until: number; readonly key: Promise<UserDelegationKey> } | undefined;

  constructor(
    private readonly azure: AzureConnection,
    credential: AzureCredential,
  ) {
    this.#credential = credential;
  }

  /** Undefined where the credential may sign nothing. */
  async signedUrl(url: string, seconds: number): Promise<{ url: string; expiresAt: Date } | undefined> {
    if (this.#credential.proof.by === 'sas') return undefined;
    const address = this.azure.addressOf(url);
    try {
      const { sasToken, expiresAt } = await this.sign(url, { resource: 'b', permissions: 'r' }, seconds);
      return { url: `${address}?${sasToken}`, expiresAt };
    } catch (error) {
      if (hasCode(error, 'STORAGE_DENIED')) return undefined;
      throw error;
    }
  }

  /** A SAS names one place, so it covers only the first scope. */
  async vend({ scopes: [{ url, writable }], seconds, signal }: KeyRequest): Promise<AzureSas> {
    if (this.#credential.proof.by === 'sas') throw cannotScope('a SAS cannot be narrowed');
    this.azure.addressOf(url);
    const resource = blobNameOf(url) === '' ? 'c' : 'd';
    if (resource === 'd' && !(await hasHierarchy(this.azure, url, signal)))
      throw cannotScope('a SAS for a folder needs an account with a hierarchical namespace');
    return this.sign(url, { resource, permissions: writable ? 'racwdlm' : 'rl' }, seconds);
  }

  private async sign(
    url: string,
    scope: Pick<SasGrant, 'resource' | 'permissions'>,
    seconds: number,
  ): Promise<AzureSas> {
    const { account, proof } = this.#credential;
    const expiresAt = new Date((Math.floor(Date.now() / 1000) + seconds) * 1000);
    const key = proof.by === 'key' ? proof.key : await this.delegationKey(url, expiresAt);
    const place = { account: account.name, container: containerAt(url).container, name: blobNameOf(url) };
    const isHttpsOnly = /^https:/i.test(this.azure.endpoint);
    return {
      kind: 'azure',
      sasToken: signSas({ ...place, ...scope, expiresAt, isHttpsOnly }, key),
      expiresAt,
    };
  }

  private delegationKey(url: string, expiresAt: Date): Promise<UserDelegationKey> {
    if (this.#delegated && this.#delegated.until >= expiresAt.getTime()) return this.#delegated.key;
    const until = expiresAt.getTime() + REUSE_MS;
    const ask = ({ service, abortSignal }: Call): Promise<UserDelegationKey> =>
      service().getUserDelegationKey(new Date(Date.now() - SKEW_MS), new Date(until), { abortSignal });
    const key = this.azure
      .call('get a user delegation key for', url, ask, { permission: 'the role Storage Blob Delegator' })
      .catch((error: unknown) => {
        if (!hasCode(error, 'STORAGE_DENIED')) this.#delegated = undefined;
        throw error;
      });
    this.#delegated = { until, key };
    return key;
  }
}
