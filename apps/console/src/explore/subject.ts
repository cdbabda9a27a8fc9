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
