import type { SubjectFragment } from '../api/generated';

/** The securable that a page is about. */
export type Subject = SubjectFragment;

export interface About {
  readonly subject: Subject;
}

export function manages({ privileges }: Subject): boolean {
  return privileges.includes('MANAGE');
}

export function mayTag(subject: Subject): boolean {
  return manages(subject) || subject.privileges.includes('APPLY TAG');
}

interface TableRights {
  readonly privileges: readonly string[];
  /** A filter or a mask applies to the user. */
  readonly restricted: boolean;
}

export function readsAll({ privileges, restricted }: TableRights): boolean {
  return !restricted && privileges.includes('SELECT');
}

/** Every write but an append needs this. */
export function mayRewrite(rights: TableRights): boolean {
  return readsAll(rights) && rights.privileges.includes('MODIFY');
}
