import { type Subcode, WeirError } from '#lib/errors';
import { labelOf, type Access, type Need, type Securable } from '#lib/policy';
import { formatName, type Target } from '#lib/sql';
import { systemTableNamed } from '../namespace/system-names.js';
import { auditObjectOf, describeTarget, sentence } from '../namespace/target.js';

const MISSING: Partial<Record<Target['kind'], Subcode>> = {
  CATALOG: 'NO_CATALOG',
  SCHEMA: 'NO_SCHEMA',
  TABLE: 'NO_TABLE',
};

/** The one answer both for what is not there and for what is `hidden` from the caller. */
export function notFound(target: Target, hidden?: Securable): WeirError {
  return new WeirError(
    'NOT_FOUND',
    systemTableNamed(target)
      ? `${formatName(target.name)} is a system table, which callers can only query and describe for themselves. It cannot be changed, granted or shared, and no view or policy can read it`
      : `${sentence(describeTarget(target))} does not exist, or you may not see it`,
    {
      subcode: MISSING[target.kind],
      refusal: hidden && {
        reason: `No privilege makes ${labelOf(hidden)} visible`,
        object: auditObjectOf(hidden),
      },
    },
  );
}

export function denied(object: Securable, problem: string, suggestion?: string): WeirError {
  return new WeirError('PERMISSION_DENIED', problem, {
    suggestion,
    refusal: { reason: problem, object: auditObjectOf(object) },
  });
}

export function lacking(
  { subject, securable }: Access,
  { privilege, on }: Need,
  purpose?: string,
): WeirError {
  return denied(
    securable,
    `${subject.name} lacks ${privilege} on ${labelOf(on)}${purpose ? `, which is needed ${purpose}` : ''}`,
  );
}

export function requireManage(access: Access, purpose?: string): void {
  if (!access.manages) throw lacking(access, { privilege: 'MANAGE', on: access.securable }, purpose);
}

export function requirePrivilege(access: Access, privilege: Need['privilege']): void {
  const need = access.lacks(privilege);
  if (need) throw lacking(access, need);
}

/** For what a steward could grant itself anyway, such as creating and tagging. Never for reading. */
export function requirePrivilegeOrManage(access: Access, ...privileges: Need['privilege'][]): void {
  if (access.manages) return;
  for (const privilege of privileges) requirePrivilege(access, privilege);
}
