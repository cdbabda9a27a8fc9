import { Inject, Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { hasCode } from '#lib/errors';
import { andThen, type Eventually } from '#lib/store';
import { Database } from '#lib/store/internal';
import { rejection } from '../authentication/rejection.js';
import { assertCredentialValid } from '../authentication/credentials.js';
import { IDENTITY_OPTIONS, type IdentityOptions } from '../identity-options.js';
import { PRINCIPAL_RECORDS } from '../principals/principal-records.js';
import type { Principal } from '../principals/principal.js';
import { ClaimSync } from './claim-sync.js';
import type { Claims } from './claims.js';
import { OidcAccounts, teachesUserId } from './oidc-accounts.js';
import { TokenVerifier } from './token-verifier.js';

const JWT = /^eyJ[\w-]*\.[\w-]*\.[\w-]*$/;

type Request = Pick<Caller, 'door' | 'requestId'>;

interface UpToDate {
  readonly caller: Caller;
  /** Spares the token's next use the comparison. It may write, so it runs after the read. */
  readonly remember?: () => Promise<void>;
}

/** Authenticates an identity provider's token, and brings its user up to date with the claims. */
@Injectable()
export class OidcSignIn {
  private readonly provider: TokenVerifier | undefined;
  /**
   * The user that each token was found to agree with. That holds until a principal, a membership or a link changes,
   * and each of those gives the snapshot new principal records.
   */
  private readonly agreeing = new WeakMap<object, WeakMap<Claims, Principal>>();

  constructor(
    @Inject(IDENTITY_OPTIONS) { oidc }: IdentityOptions,
    private readonly database: Database,
    private readonly accounts: OidcAccounts,
    private readonly sync: ClaimSync,
  ) {
    this.provider = oidc && new TokenVerifier(oidc);
  }

  /** Undefined for a token that is not the provider's. */
  signIn(token: string, request: Request): Promise<Caller> | undefined {
    if (!this.provider || !token.startsWith('eyJ')) return undefined;
    const recalled = this.provider.recall(token);
    if (recalled) return this.signInWith(recalled, request);
    if (!JWT.test(token)) return undefined;
    return this.provider.verify(token).then((claims) => this.signInWith(claims, request));
  }

  private signInWith(claims: Claims, request: Request): Promise<Caller> {
    const finish = (found: UpToDate | undefined): Eventually<Caller> => {
      if (!found) return this.database.change(() => this.update(claims, request)).catch(refuse);
      return found.remember ? found.remember().then(() => found.caller, refuse) : found.caller;
    };
    const refuse = (error: unknown): never => {
      // Claims that cannot be applied refuse the token: serving it under the old ones could show too much.
      if (!hasCode(error, 'IN_USE', 'ALREADY_EXISTS', 'INVALID_ARGUMENT', 'LIMIT_EXCEEDED')) throw error;
      throw rejection(`The claims of ${claims.name} cannot be applied: ${error.problem}`);
    };
    return this.database
      .readFirst(() => this.ifUpToDate(claims, request), request.requestId)
      .then(finish, refuse);
  }

  /** The common case, which needs no change and, after the token's first use, no query. */
  private ifUpToDate(claims: Claims, request: Request): Eventually<UpToDate | undefined> {
    const principals = this.database.inMemory(PRINCIPAL_RECORDS);
    const user = principals && this.agreeing.get(principals)?.get(claims);
    if (!user) return this.compare(claims, request, principals);
    const caller = callerOf(user, claims, request);
    return andThen(assertCredentialValid(this.database, caller), () => ({ caller }));
  }

  private async compare(
    claims: Claims,
    request: Request,
    principals?: object,
  ): Promise<UpToDate | undefined> {
    const link = await this.accounts.find(claims);
    if (!link) return undefined;
    const caller = callerOf(link.user, claims, request);
    await assertCredentialValid(this.database, caller);
    if (teachesUserId(link, claims)) return undefined;
    if (link.age !== 'older' && (await this.sync.stepsFor(link.user, claims)).length > 0) return undefined;
    const remember = async (): Promise<void> => {
      if (link.age === 'newer') await this.accounts.noteSeen(link.account, claims);
      if (!principals) return;
      const users = this.agreeing.get(principals) ?? new WeakMap<Claims, Principal>();
      this.agreeing.set(principals, users.set(claims, link.user));
    };
    return { caller, remember };
  }

  private async update(claims: Claims, request: Request): Promise<Caller> {
    const provider = { principalName: '(identity provider)', ...request };
    const known = await this.accounts.find(claims);
    if (known && teachesUserId(known, claims)) await this.accounts.learnUserId(provider, known, claims);
    // Locks the row, so that its age, read again, stays true.
    if (known) await this.accounts.noteSeen(known.account, claims);
    const bound = known && (await this.accounts.find(claims));
    const user =
      bound?.user ??
      (await this.accounts.bind(provider, claims, this.provider?.options.createUsers ?? false));
    const caller = callerOf(user, claims, request);
    await assertCredentialValid(this.database, caller);
    if (bound?.age === 'older') return caller;
    for (const step of await this.sync.stepsFor(user, claims)) await step(provider);
    return user.source === 'OIDC' && claims.renames ? { ...caller, principalName: claims.name } : caller;
  }
}

function callerOf(
  { id, name }: Principal,
  { issuedAt, expiresAt }: Claims,
  { door, requestId }: Request,
): Caller {
  return { principalId: id, principalName: name, issuedAt, expiresAt, door, requestId };
}
