import type { AuditObject } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { actsAs, isAdmin, type Subject } from '#lib/policy';
import type { OwnedObject } from './owned-sources.js';

/** Whether it works with its owner's privileges. A function does not: its callers bring their own. */
export function usesOwnersPrivileges(kind: OwnedObject['kind']): boolean {
  return kind === 'VIEW' || kind === 'SYNC SCHEDULE';
}

/** Nobody may borrow another's privileges unasked. */
export function requireMayGive(
  subject: Subject,
  kind: OwnedObject['kind'],
  object: AuditObject,
  heirId: string,
): void {
  if (!usesOwnersPrivileges(kind) || actsAs(subject, heirId) || isAdmin(subject)) return;
  const problem = `Only an admin can give a ${kind.toLowerCase()} to anyone but themselves or one of their groups`;
  throw new WeirError('PERMISSION_DENIED', problem, {
    suggestion: `It would work with its new owner's privileges: ${object.name}.`,
    refusal: { reason: problem, object },
  });
}
