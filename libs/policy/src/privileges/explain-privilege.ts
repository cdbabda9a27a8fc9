import { labelOf, pathOf, type Securable } from '../securable.js';
import type { Access, Need } from './access.js';
import type { GrantedPrivilege, Privilege } from './privilege.js';

/** A grant, a deny or an ownership that bears on a need. */
export interface Ground {
  readonly kind: 'GRANT' | 'DENY' | 'OWNER';
  readonly privilege: GrantedPrivilege;
  readonly on: Securable;
  /** The subject's name, then each group that leads to the one who was named. */
  readonly via: readonly string[];
}

export interface NeedExplanation extends Need {
  readonly held: boolean;
  readonly grounds: readonly Ground[];
}

/** Why the subject can or cannot use a privilege, need by need. */
export function explainPrivilege(access: Access, privilege: Privilege): NeedExplanation[] {
  return access.needs(privilege).map((need) => {
    const there = access.at(need.on.kind);
    return { ...need, held: there.holds(need.privilege), grounds: groundsOf(there, need.privilege) };
  });
}

function groundsOf(access: Access, privilege: Privilege): Ground[] {
  const { subject, securable } = access;
  const via = (principalId: string): string[] => [
    subject.name,
    ...(subject.groups.get(principalId)?.path ?? []),
  ];
  const grants = access.grantsCovering(privilege);
  const grounds = pathOf(securable).flatMap((on) =>
    grants
      .filter((grant) => grant.securableId === on.id)
      .map((grant): Ground => ({
        kind: grant.effect === 'DENY' ? 'DENY' : 'GRANT',
        privilege: grant.privilege,
        on,
        via: via(grant.principalId),
      })),
  );
  if (!access.facts.owner) return grounds;
  return [{ kind: 'OWNER', privilege, on: securable, via: via(securable.ownerId) }, ...grounds];
}

export function describeGround({ kind, privilege, on, via }: Ground): string {
  const who = via.join(' > ');
  if (kind === 'OWNER') return `${labelOf(on)} is owned by ${who}`;
  return `${privilege} on ${labelOf(on)} is ${kind === 'DENY' ? 'denied' : 'granted'} to ${who}`;
}
