import { WeirError } from '#lib/errors';

export const ADMINS_ID = '00000000-0000-4000-8000-000000000001';
export const EVERYONE_ID = '00000000-0000-4000-8000-000000000002';

/** Databricks' name for `everyone`. No new principal can take it, but one from release 0.1.0 keeps it. */
export const ACCOUNT_USERS = 'account users';

export type PrincipalKind = 'USER' | 'SERVICE PRINCIPAL' | 'GROUP' | 'RECIPIENT';

/** A principal with everything about it that a decision can depend on. */
export interface Subject {
  readonly id: string;
  readonly name: string;
  readonly kind: PrincipalKind;
  readonly active: boolean;
  /** What `current_user()` returns. */
  readonly userName: string;
  /** By lower-case key. */
  readonly attributes: ReadonlyMap<string, string>;
  /** By id: every group that holds the principal, directly or through other groups. */
  readonly groups: ReadonlyMap<string, GroupMembership>;
}

export interface GroupMembership {
  readonly name: string;
  /** The names along a shortest chain of groups, ending with this one. */
  readonly path: readonly string[];
  /** Another name that `is_member()` knows it by. */
  readonly alias?: string;
}

export function membershipOfEveryone(isAliasTaken: boolean): GroupMembership {
  return { name: 'everyone', path: ['everyone'], ...(!isAliasTaken && { alias: ACCOUNT_USERS }) };
}

/** The lower-case names for which `is_member()` is TRUE. */
export function groupNamesOf({ groups }: Pick<Subject, 'groups'>): string[] {
  return [...groups.values()].flatMap(({ name, alias }) => [name.toLowerCase(), ...(alias ? [alias] : [])]);
}

/** Whether what is given to `principalId` reaches the subject. */
export function actsAs(subject: Subject, principalId: string): boolean {
  return subject.id === principalId || subject.groups.has(principalId);
}

export function principalIdsOf(subject: Subject): string[] {
  return [subject.id, ...subject.groups.keys()];
}

export function isAdmin(subject: Subject): boolean {
  return actsAs(subject, ADMINS_ID);
}

/** For a policy's TO, where the author surely means everyone, and the others would go free. */
export function requireUnambiguous({ name }: { readonly name: string }): void {
  if (name.toLowerCase() !== ACCOUNT_USERS) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `${name} is the name of a principal here, and does not mean everyone`,
    {
      suggestion: 'Write everyone, or rename that principal.',
    },
  );
}
