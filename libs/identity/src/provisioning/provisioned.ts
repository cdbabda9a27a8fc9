import type { Attributes } from '../principals/names.js';
import type { Principal } from '../principals/principal.js';

export type ProvisionedKind = 'USER' | 'GROUP';

/** A user or group as the identity provider may see it. */
export interface Provisioned extends Principal {
  readonly externalId: string | null;
  /** What the provider wants kept and given back, such as a display name. No decision depends on it. */
  readonly profile: Readonly<Record<string, unknown>>;
  /** Those that the provider manages. Empty for a user, and where they were not asked for. */
  readonly members: readonly Pick<Principal, 'id' | 'name' | 'kind'>[];
}

/** What the provider wants a user or group to be. An absent `active` or `memberIds` changes nothing. */
export interface Provision {
  readonly name: string;
  readonly externalId: string | null;
  readonly profile: Provisioned['profile'];
  readonly active?: boolean | undefined;
  readonly attributes?: { readonly set: Attributes; readonly unset: readonly string[] };
  readonly memberIds?: readonly string[];
}

export interface ProvisionedQuery {
  readonly id?: string | undefined;
  readonly name?: string | undefined;
  readonly externalId?: string | undefined;
  readonly offset?: number;
  readonly limit?: number;
  readonly withMembers: boolean;
}
