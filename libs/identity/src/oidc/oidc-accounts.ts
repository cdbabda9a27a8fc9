import { Injectable } from '@nestjs/common';
import { AuditTrail, type Actor } from '#lib/audit';
import { Database } from '#lib/store';
import { rejection } from '../authentication/rejection.js';
import { nameKey } from '../principals/names.js';
import { PrincipalEditor } from '../principals/principal-editor.js';
import { PrincipalEntity } from '../principals/principal.entity.js';
import { auditObjectOf, labelOf } from '../principals/principal.js';
import type { Claims } from './claims.js';
import { ageOf, OidcAccountEntity } from './oidc-account.entity.js';

/** Which user an identity at the provider is. */
@Injectable()
export class OidcAccounts {
  constructor(
    private readonly database: Database,
    private readonly editor: PrincipalEditor,
    private readonly audit: AuditTrail,
  ) {}

  /** The bound user, if any, and how the token stands to the newest one seen. */
  async find(claims: Claims): Promise<{ user: PrincipalEntity; age: ReturnType<typeof ageOf> } | undefined> {
    const { issuer, subject } = claims;
    const account = await this.database.repository(OidcAccountEntity).findOneBy({ issuer, subject });
    if (account?.droppedAt && claims.issuedAt <= account.droppedAt) {
      throw rejection('The token was issued before its user was dropped');
    }
    if (!account?.principalId) return undefined;
    const user = await this.database.repository(PrincipalEntity).findOneByOrFail({ id: account.principalId });
    return { user, age: ageOf(claims, account) };
  }

  /** Binds the identity to the user that SCIM provisioned for it, or to a new one. Never to a local principal. */
  async bind(actor: Actor, claims: Claims, mayCreate: boolean): Promise<PrincipalEntity> {
    const { issuer, subject, name } = claims;
    let user: Pick<PrincipalEntity, 'id' | 'kind' | 'name'> | undefined = await this.provisionedFor(claims);
    if (!user && !mayCreate) throw rejection(`No user was provisioned for ${name}`);
    user ??= await this.editor.create(actor, { kind: 'USER', name, source: 'OIDC' });

    await this.database.repository(OidcAccountEntity).upsert(
      {
        issuer,
        subject,
        principalId: user.id,
        claimsIssuedAt: claims.issuedAt,
        claimsDigests: [claims.digest],
      },
      ['issuer', 'subject'],
    );
    await this.audit.recordChange(actor, {
      action: 'LINK USER',
      object: auditObjectOf(user),
      after: { issuer, subject },
    });
    return this.database.repository(PrincipalEntity).findOneByOrFail({ id: user.id });
  }

  /** Notes that this token was seen, unless a newer one was. No decision depends on it, so it needs no change. */
  async noteSeen({ issuer, subject, issuedAt, digest }: Claims): Promise<void> {
    await this.database.query(
      `UPDATE oidc_accounts SET claims_issued_at = $3,
         claims_digests = CASE WHEN claims_issued_at = $3 THEN claims_digests || $4::text ELSE ARRAY[$4::text] END
       WHERE issuer = $1 AND subject = $2
         AND (claims_issued_at < $3 OR (claims_issued_at = $3 AND $4::text <> ALL (claims_digests)))`,
      [issuer, subject, issuedAt, digest],
    );
  }

  private async provisionedFor({ subject, name }: Claims): Promise<PrincipalEntity | undefined> {
    const principals = this.database.repository(PrincipalEntity);
    const byId = await principals.findBy({ kind: 'USER', source: 'SCIM', externalId: subject });
    const user = byId.length === 1 ? byId[0] : await principals.findOneBy({ nameKey: nameKey(name) });
    if (!user) return undefined;

    // Lower case alone would take the Kelvin sign for a K.
    const isSame = user.externalId === subject || user.name.toUpperCase() === name.toUpperCase();
    const isBound = await this.database.repository(OidcAccountEntity).existsBy({ principalId: user.id });
    if (user.kind === 'USER' && user.source === 'SCIM' && isSame && !isBound) return user;
    throw rejection(`The subject ${subject} claims the name of the ${labelOf(user)}, which is not theirs`);
  }
}
