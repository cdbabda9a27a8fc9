import type { GrantChange } from '#lib/catalog';
import { parsePrivilege, type GrantedPrivilege, type SecurableKind } from '#lib/policy';

const ON_DATA: readonly GrantedPrivilege[] = [
  'USE CATALOG',
  'USE SCHEMA',
  'SELECT',
  'MODIFY',
  'READ VOLUME',
  'WRITE VOLUME',
  'MANAGE',
];

const COMPARED: Partial<Record<SecurableKind, readonly GrantedPrivilege[]>> = {
  CATALOG: ON_DATA,
  SCHEMA: ON_DATA,
  TABLE: ON_DATA,
  VIEW: ON_DATA,
  VOLUME: ON_DATA,
  SHARE: ['SELECT'],
};

/** The privileges of a change that allow more than the reading, writing and managing of data that a preview compares. */
export function uncomparedIn({ on, privileges }: GrantChange): GrantedPrivilege[] {
  const named = new Set(privileges.map((text) => parsePrivilege(text, on.kind)));
  return [...named].filter((privilege) => !COMPARED[on.kind]?.includes(privilege));
}
