import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { AuditTrail, type Actor } from '#lib/audit';
import { Database } from '#lib/store';
import { Directory } from '../principals/directory.js';
import { Memberships } from '../principals/memberships.js';
import { nameKey } from '../principals/names.js';
import { PrincipalEditor } from '../principals/principal-editor.js';
import { PrincipalEntity } from '../principals/principal.entity.js';
import { auditObjectOf } from '../principals/principal.js';
import type { Claims } from './claims.js';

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

  private nameSteps(user: PrincipalEntity, { name, userName }: Claims): Step[] {
    const steps: Step[] = [];
    // SCIM names the users that it provisions.
    if (user.source === 'OIDC' && user.name !== name)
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
    const claimedKeys = new Set(claims.groups.map(nameKey));
    const held = await this.memberships.groupsOf(user.id);
    const heldKeys = new Set(held.map(({ name }) => nameKey(name)));
    const missing = claims.groups.filter((name) => !heldKeys.has(nameKey(name)));
    const found = await this.database
      .repository(PrincipalEntity)
      .findBy({ nameKey: In(missing.map(nameKey)) });
    const existing = new Map(found.map((principal) => [principal.nameKey, principal]));

    const steps: Step[] = [];
    for (const name of missing) {
      const holder = existing.get(nameKey(name));
      if (holder && holder.kind !== 'GROUP') continue;
      steps.push(async (actor) => {
        const group = holder ?? (await this.editor.create(actor, { kind: 'GROUP', name, source: 'OIDC' }));
        await this.memberships.add(actor, group, [user], { fromClaims: true });
      });
    }
    for (const group of held) {
      if (group.fromClaims && !claimedKeys.has(nameKey(group.name))) {
        steps.push((actor) => this.memberships.remove(actor, group, [user]));
      }
    }
    return steps;
  }
}
