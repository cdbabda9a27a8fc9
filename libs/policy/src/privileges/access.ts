import { containersOf, pathOf, type Securable, type SecurableKind } from '../securable.js';
import { actsAs, isAdmin, type Subject } from '../subject.js';
import { namesCovering, type Grant, type Privilege } from './privilege.js';
import { privilegesHeldBy, type AccessFacts } from './rules.js';
import { visibility } from './visibility.js';

/** A privilege that is needed on one securable. */
export interface Need {
  readonly privilege: Privilege;
  readonly on: Securable;
}

/** What one principal may do with one securable. */
export class Access<Of extends Securable = Securable> {
  /** Those that reach the subject on the securable or its containers. */
  readonly grants: readonly Grant[];
  readonly facts: AccessFacts;
  #held: ReadonlySet<Privilege> | undefined;

  constructor(
    readonly subject: Subject,
    readonly securable: Of,
    grants: readonly Grant[],
  ) {
    const path = pathOf(securable);
    this.grants = grants.filter(
      (grant) => actsAs(subject, grant.principalId) && path.some(({ id }) => id === grant.securableId),
    );
    const withEffect = (effect: Grant['effect']): Grant['privilege'][] =>
      this.grants.filter((grant) => grant.effect === effect).map((grant) => grant.privilege);
    this.facts = {
      admin: isAdmin(subject),
      owner: actsAs(subject, securable.ownerId),
      ownsContainer: path.slice(0, -1).some(({ ownerId }) => actsAs(subject, ownerId)),
      granted: withEffect('ALLOW'),
      denied: withEffect('DENY'),
    };
  }

  /** The same principal's access to the securable's container of that kind, or to the securable itself. */
  at(kind: SecurableKind): Access {
    if (kind === this.securable.kind) return this;
    const container = pathOf(this.securable).find((candidate) => candidate.kind === kind);
    if (!container) throw new Error(`A ${this.securable.kind} is not in a ${kind}`);
    return new Access(this.subject, container, this.grants);
  }

  holds(privilege: Privilege): boolean {
    this.#held ??= privilegesHeldBy(this.facts);
    return this.subject.active && this.#held.has(privilege);
  }

  get manages(): boolean {
    return this.holds('MANAGE');
  }

  /** READ AUDIT, which a container's owner holds for what is inside as if by a grant. */
  get audits(): boolean {
    const { ownsContainer, denied } = this.facts;
    return (
      this.holds('READ AUDIT') || (this.subject.active && ownsContainer && !denied.includes('READ AUDIT'))
    );
  }

  /** Whether it meets a policy's `managedAtId`. Where the securable is not in that container, only admins do. */
  managesAt(containerId: string | null | undefined): boolean {
    if (!containerId || this.facts.admin) return true;
    const container = pathOf(this.securable).find(({ id }) => id === containerId);
    return container !== undefined && this.at(container.kind).manages;
  }

  get visible(): boolean {
    return visibility<boolean>(this.securable.kind, {
      holds: (privilege, on) => this.at(on).holds(privilege),
      all: (parts) => parts.every(Boolean),
      any: (parts) => parts.some(Boolean),
    });
  }

  /** All that using the privilege takes: USE on each container, then the privilege itself. */
  needs(privilege: Privilege): Need[] {
    const entering = containersOf(this.securable.kind).map((kind): Need => ({
      privilege: `USE ${kind}`,
      on: this.at(kind).securable,
    }));
    return [...entering, { privilege, on: this.securable }];
  }

  lacks(privilege: Privilege): Need | undefined {
    return this.needs(privilege).find((need) => !this.at(need.on.kind).holds(need.privilege));
  }

  can(privilege: Privilege): boolean {
    return this.lacks(privilege) === undefined;
  }

  /** Whether a deny meets any of the needs. It holds also where a view or a share stands in for the privilege. */
  isDenied(privilege: Privilege): boolean {
    return this.needs(privilege).some((need) =>
      this.at(need.on.kind)
        .grantsCovering(need.privilege)
        .some(({ effect }) => effect === 'DENY'),
    );
  }

  grantsCovering(privilege: Privilege): Grant[] {
    return this.grants.filter((grant) => namesCovering(privilege).includes(grant.privilege));
  }
}
