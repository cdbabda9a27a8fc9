import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Gatekeeper } from '#lib/identity';
import type { Securable, TableShape } from '#lib/policy';
import type { InlinePolicies } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { auditObjectOf, targetOf } from '../namespace/target.js';
import { TagHooks } from '../tags/tag-hooks.js';
import { FunctionPolicies } from './function-policies.js';
import { PolicyDescriber } from './policy-describer.js';
import { PolicyStore, type StoredPolicy } from './policy-store.js';

export interface Advance {
  readonly warnings: readonly string[];
  /** For when it is certain that the commit failed. */
  undo(): Promise<void>;
}

/** Attaches a statement's inline policies just before the commit that brings their columns and rows. */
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
      const before = await this.store.attachedTo([table]);
      const warnings = await this.policies.attach(caller, targetOf(table).name, inline, next);
      const after = await this.store.attachedTo([table]);
      const undo = (): Promise<void> =>
        this.database.change(async () => {
          const now = await this.store.attachedTo([table]);
          // What someone has changed since then stays.
          for (const made of after.filter((policy) => !holds(before, policy) && holds(now, policy)))
            await this.putBack(
              caller,
              made,
              before.find(({ id }) => id === made.id),
            );
          for (const dropped of before.filter(
            ({ id }) => ![...after, ...now].some((other) => other.id === id),
          ))
            await this.putBack(caller, dropped, dropped);
        });
      return { warnings, undo };
    });
  }

  private async putBack(caller: Caller, made: StoredPolicy, former: StoredPolicy | undefined): Promise<void> {
    await (former ? this.store.save(former) : this.store.delete(made));
    if (made.kind === 'COLUMN MASK') for (const hook of this.hooks.registered) await hook.maskChanged(made);
    await this.audit.recordChange(caller, {
      action: `${former ? 'CREATE' : 'DROP'} ${made.kind}`,
      object: auditObjectOf(made.on),
      before: made === former ? undefined : await this.describer.describe(made),
      after: former && (await this.describer.describe(former)),
    });
  }
}

function holds(policies: readonly StoredPolicy[], { id, createdAt }: StoredPolicy): boolean {
  return policies.some((other) => other.id === id && other.createdAt.getTime() === createdAt.getTime());
}
