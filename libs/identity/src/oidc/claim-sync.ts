import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import type { Actor } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { ACCOUNT_USERS } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { Directory } from '../principals/directory.js';
import { Memberships } from '../principals/memberships.js';
import { nameKey } from '../principals/names.js';
import { PrincipalEditor } from '../principals/principal-editor.js';
import { PrincipalEntity } from '../principals/principal.entity.js';
import { auditObjectOf, type Principal } from '../principals/principal.js';
import type { Claims } from './claims.js';
import { claimsMeaning } from './matching.js';

/** One change that brings the store closer to the claims. It runs inside `Database.change`. */
type Step = (actor: Actor) => Promise<unknown>;

/** Compares a user with what their token says. */
@Injectable()
export class ClaimSync {
  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly editor: PrincipalEditor,
    private readonly memberships: Memberships,
    private readonly audit: AuditTrail,
  ) {}

  /** None, where they agree. Finding the steps changes nothing. */
  async stepsFor(user: PrincipalEntity, claims: Claims): Promise<Step[]> {
    return [
      ...this.nameSteps(user, claims),
      ...(await this.attributeSteps(user, claims)),
      ...(await this.groupSteps(user, claims)),
    ];
  }

  private nameSteps(user: PrincipalEntity, { name, renames, userName }: Claims): Step[] {
    const steps: Step[] = [];
    // SCIM names the users that it provisions.
    if (user.source === 'OIDC' && renames && user.name !== name)
      steps.push((actor) => this.editor.rename(actor, user, name));
    if (user.userName !== (userName ?? null)) {
      steps.push(async (actor) => {
        await this.database.repository(PrincipalEntity).update(user.id, { userName: userName ?? null });
        await this.audit.recordChange(actor, {
          action: 'ALTER USER',
          object: auditObjectOf(user),
          before: { currentUser: user.userName ?? user.name },
          after: { currentUser: userName ?? user.name },
        });
      });
    }
    return steps;
  }

  private async attributeSteps(user: PrincipalEntity, claims: Claims): Promise<Step[]> {
    const { attributes } = await this.directory.subject(user.id);
    const differing = claims.attributes.filter(([key, value]) => attributes.get(key) !== value);
    const set = differing.filter((pair): pair is [string, string] => pair[1] !== undefined);
    const unset = differing.map(([key]) => key);
    return differing.length === 0 ? [] : [(actor) => this.editor.changeAttributes(actor, user, set, unset)];
  }

  /** Joins before leaving, so that moving between two groups of admins never looks like losing the last. */
  private async groupSteps(user: PrincipalEntity, claims: Claims): Promise<Step[]> {
    const { groups, unknown } = await this.groupsNamed(claims.groups);
    const held = await this.memberships.groupsOf(user.id);
    const heldIds = new Set(held.map(({ id }) => id));
    const claimedIds = new Set(groups.map(({ id }) => id));
    const join = (actor: Actor, group: Principal): Promise<void> =>
      this.memberships.add(actor, group, [user], { fromClaims: true });
    return [
      ...groups
        .filter(({ id }) => !heldIds.has(id))
        .map(
          (group): Step =>
            (actor) =>
              join(actor, group),
        ),
      ...unknown.map(
        (name): Step =>
          async (actor) =>
            join(actor, await this.editor.create(actor, { kind: 'GROUP', name, source: 'OIDC' })),
      ),
      ...held
        .filter(({ id, fromClaims }) => fromClaims && !claimedIds.has(id))
        .map(
          (group): Step =>
            (actor) =>
              this.memberships.remove(actor, group, [user]),
        ),
    ];
  }

  /** A claim can mean several: the group of that name, and SCIM's with that id or, as Keycloak writes it, that path. */
  private async groupsNamed(
    claimed: readonly string[],
  ): Promise<{ groups: PrincipalEntity[]; unknown: string[] }> {
    const keys = claimed.map(nameKey);
    const found = await this.database.repository(PrincipalEntity).findBy([
      { nameKey: In(keys) },
      {
        kind: 'GROUP',
        source: 'SCIM',
        externalId: In([...claimed, ...keys, ...claimed.map((id) => id.toUpperCase())]),
      },
      {
        kind: 'GROUP',
        source: 'SCIM',
        nameKey: In(keys.filter((key) => key.startsWith('/')).map((key) => key.slice(1))),
      },
    ]);
    const known = new Set(
      found.flatMap((each) =>
        each.kind === 'GROUP' && each.source === 'SCIM'
          ? [each.nameKey, ...claimsMeaning(each)]
          : each.nameKey,
      ),
    );
    return {
      groups: found.filter(({ kind }) => kind === 'GROUP'),
      unknown: claimed.filter((name) => !known.has(nameKey(name)) && nameKey(name) !== ACCOUNT_USERS),
    };
  }
}
