import type { PolicyRefFieldsFragment } from '../api/generated';
import { addressOfObject } from '../shell/address';

export type PolicyRef = PolicyRefFieldsFragment;

export function keyOf({ kind, name, on }: PolicyRef): string {
  return JSON.stringify([kind, name, on.fullName]);
}

export function addressOfPolicy({ name, on }: PolicyRef): string {
  return addressOfObject(on, { tab: 'policies', policy: name });
}
