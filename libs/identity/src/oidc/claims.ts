import { createHash } from 'node:crypto';
import type { JWTPayload } from 'jose';
import { rejection } from '../authentication/rejection.js';
import { isValidName, nameKey } from '../principals/names.js';
import type { OidcOptions } from './oidc-options.js';

const MAX_GROUPS = 1000;
const BUILT_IN_GROUPS = ['admins', 'everyone'];

/** What a verified token says of its user, in Weir's terms. */
export interface Claims {
  readonly issuer: string;
  readonly subject: string;
  readonly issuedAt: Date;
  readonly expiresAt: Date;
  readonly name: string;
  readonly userName: string | undefined;
  readonly groups: readonly string[];
  /** Every mapped attribute; undefined where the token lacks its claim. */
  readonly attributes: readonly (readonly [string, string | undefined])[];
  /** Equal for tokens that say the same, whenever they were issued. */
  readonly digest: string;
}

export function claimsIn(payload: JWTPayload, options: OidcOptions): Claims {
  const { userClaim, currentUserClaim, attributeClaims } = options;
  const said = {
    name: nameIn(payload, userClaim),
    userName: currentUserClaim === undefined ? undefined : nameIn(payload, currentUserClaim),
    groups: groupsIn(payload, options),
    attributes: [...attributeClaims].map(([key, claim]) => [key, textOf(claimIn(payload, claim))] as const),
  };
  return {
    ...said,
    issuer: options.issuer,
    subject: nameIn(payload, 'sub'),
    issuedAt: new Date(Number(payload.iat) * 1000),
    expiresAt: new Date(Number(payload.exp) * 1000),
    digest: createHash('sha256').update(JSON.stringify(said)).digest('base64url'),
  };
}

/** A claim's own name wins over a path such as realm_access.roles, since names are often URLs. */
function claimIn(payload: JWTPayload, claim: string): unknown {
  let value: unknown = payload;
  for (const step of Object.hasOwn(payload, claim) ? [claim] : claim.split('.')) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string, unknown>)[step];
  }
  return value;
}

function textOf(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  // JSON.parse has rounded such a number, perhaps to someone else's.
  if (Number.isInteger(value) && !Number.isSafeInteger(value))
    throw rejection('A claim holds a number too large to read exactly');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function nameIn(payload: JWTPayload, claim: string): string {
  const value = claimIn(payload, claim);
  const name = typeof value === 'object' ? undefined : textOf(value);
  if (name === undefined || !isValidName(name)) throw rejection(`The token has no usable claim ${claim}`);
  if (claim === 'email' && String(payload['email_verified']) === 'false') {
    throw rejection("The token's email address is not verified");
  }
  return name;
}

function groupsIn(payload: JWTPayload, { groupsClaim, adminGroup }: OidcOptions): string[] {
  const claimed = claimIn(payload, groupsClaim);
  // Entra leaves out a list that is too long. Reading that as "no groups" would lift every DENY on them.
  if (claimed === undefined && (claimIn(payload, `_claim_names.${groupsClaim}`) ?? payload['hasgroups'])) {
    throw rejection('The provider left the groups out of the token because there are too many');
  }
  const names = [claimed].flat().filter((name) => typeof name === 'string');
  if (names.length > MAX_GROUPS) throw rejection(`The token names more than ${MAX_GROUPS} groups`);

  const groups = new Map(names.filter(isValidName).map((name) => [nameKey(name), name]));
  for (const builtIn of BUILT_IN_GROUPS) groups.delete(builtIn);
  if (adminGroup !== undefined && names.includes(adminGroup)) groups.set('admins', 'admins');
  return [...groups.values()].sort();
}
