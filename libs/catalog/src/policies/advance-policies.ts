import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Gatekeeper } from '#lib/identity';
import type { Policy, Securable, TableShape } from '#lib/policy';
import type { InlinePolicies } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { auditObjectOf, targetOf } from '../namespace/target.js';
import { TagHooks } from '../tags/tag-hooks.js';
import { FunctionPolicies, isSetPolicy } from './function-policies.js';
import { PolicyDescriber } from './policy-describer.js';
import { PolicyStore, type StoredPolicy } from './policy-store.js';

const PENDING = 'pending_';

/** Whether a write may have brought the policy with it. */
export function mayBeInline(policy: Policy): boolean {
  return isSetPolicy(policy) || (policy.on.kind === 'TABLE' && policy.name.startsWith(PENDING));
}

export interface Advance {
  readonly warnings: readonly string[];
  /** After the commit: the policies that were replaced go. */
  settle(): Promise<void>;
  /** For when it is certain that the commit failed. */
  undo(): Promise<void>;
}

/**
 * Attaches a statement's inline policies just before the commit that brings their columns and rows. Those that they
 * replace hold beside them until it is known to stand. Both are conditions or masks, so together they show less than each.
 */
@Injectable()
export class AdvancePolicies {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly policies: FunctionPolicies,
    private readonly store: PolicyStore,
    private readonly describer: PolicyDescriber,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
  ) {}

  attach(caller: Caller, table: Securable, inline: InlinePolicies, next: TableShape): Promise<Advance> {
    return this.gatekeeper.change(caller, 'ALTER TABLE', async () => {
      const before = await this.ownPoliciesOn(table);
      const warnings = await this.policies.attach(caller, targetOf(table).name, inline, next);
      const after = await this.ownPoliciesOn(table);
      const added = after.filter(({ id }) => !before.some((former) => former.id === id));
      const replacements = before
        .filter((former) => !holds(after, former))
        .map((former) => {
          const made = after.find(({ id }) => id === former.id);
          return { former, made, standIn: made && standInFor(made) };
        });
      for (const { former, made, standIn } of replacements) {
        await this.swap(caller, made, former);
        await this.swap(caller, undefined, standIn);
      }

      // In both, what someone has changed since then stays.
      const settle = async (): Promise<void> => {
        if (replacements.length === 0) return;
        await this.database.change(async () => {
          const now = await this.ownPoliciesOn(table);
          for (const { former, made, standIn } of replacements) {
            if (standIn && !holds(now, standIn)) continue;
            if (holds(now, former)) await this.swap(caller, former, made);
            await this.swap(caller, standIn, undefined);
          }
        });
      };
      const undo = (): Promise<void> =>
        this.database.change(async () => {
          const now = await this.ownPoliciesOn(table);
          for (const policy of [...added, ...replacements.flatMap(({ standIn }) => standIn ?? [])])
            if (holds(now, policy)) await this.swap(caller, policy, undefined);
        });
      return { warnings, settle, undo };
    });
  }

  /** Propagated masks follow their sources, and one that is dropped here would never come back. */
  private async ownPoliciesOn(table: Securable): Promise<StoredPolicy[]> {
    return (await this.store.attachedTo([table])).filter(({ sourceId }) => !sourceId);
  }

  /** Where both are given, they have one id. */
  private async swap(
    caller: Caller,
    from: StoredPolicy | undefined,
    to: StoredPolicy | undefined,
  ): Promise<void> {
    const policy = to ?? from;
    if (!policy) return;
    await (to ? this.store.save(to) : this.store.delete(policy));
    if (policy.kind === 'COLUMN MASK')
      for (const hook of this.hooks.registered) await hook.maskChanged(policy);
    await this.audit.recordChange(caller, {
      action: `${to ? 'CREATE' : 'DROP'} ${policy.kind}`,
      object: auditObjectOf(policy.on),
      before: from && (await this.describer.describe(from)),
      after: to && (await this.describer.describe(to)),
    });
  }
}

function standInFor(policy: StoredPolicy): StoredPolicy {
  const id = randomUUID();
  const comment = `Replaces ${policy.name} once CREATE OR REPLACE TABLE has committed`;
  return { ...policy, id, name: PENDING + id.slice(0, 8), comment };
}

function holds(policies: readonly StoredPolicy[], { id, createdAt }: StoredPolicy): boolean {
  return policies.some((other) => other.id === id && other.createdAt.getTime() === createdAt.getTime());
}
