import { effectiveTagsOf, privilegesOn, type Privilege, type SecurableKind } from '#lib/policy';
import type { StoredAccess } from '../access/authorizer.js';
import type { StoredSecurable } from './securable-records.js';

export interface TagInfo {
  readonly key: string;
  readonly value: string | null;
  /** The full name of the catalog or schema that it comes from, or null where it is set directly. */
  readonly inheritedFrom: string | null;
}

/** What anyone who may see a securable may know of it. */
export interface SecurableInfo {
  readonly id: string;
  readonly kind: SecurableKind;
  readonly name: string;
  readonly fullName: string;
  readonly owner: string;
  readonly comment: string | null;
  readonly tags: readonly TagInfo[];
  /** Those that the caller holds on it. */
  readonly privileges: readonly Privilege[];
  readonly createdBy: string;
  readonly createdAt: Date;
  readonly updatedAt: Date;
}

export function infoOf(access: StoredAccess): SecurableInfo {
  return infoWith(access.securable, privilegesHeld(access));
}

export function privilegesHeld(access: StoredAccess): Privilege[] {
  return privilegesOn(access.securable.kind).filter((privilege) => access.holds(privilege));
}

export function infoWith(securable: StoredSecurable, privileges: readonly Privilege[]): SecurableInfo {
  const { id, kind, name, fullName, ownerName: owner, comment, createdBy, createdAt, updatedAt } = securable;
  const tags = effectiveTagsOf(securable).map(({ key, value, setOn }) => ({
    key,
    value,
    inheritedFrom: setOn.id === id ? null : setOn.fullName,
  }));
  return { id, kind, name, fullName, owner, comment, tags, privileges, createdBy, createdAt, updatedAt };
}
