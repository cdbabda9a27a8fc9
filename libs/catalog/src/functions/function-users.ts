import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import {
  bindNewExpression,
  expressionOf,
  functionTextsOf,
  isAdmin,
  labelOf,
  policyLabelOf,
  type FunctionDefinition,
  type Policy,
  type Securable,
  type Subject,
} from '#lib/policy';
import { bindFunction, bodyOf } from '#lib/query';
import { parseExpression } from '#lib/sql';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { denied } from '../access/refusals.js';
import { DropGuards } from '../managed/drop-guards.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf, sentence } from '../namespace/target.js';
import { ExpressionBinder } from '../policies/expression-binder.js';
import { PolicyDescriber } from '../policies/policy-describer.js';
import { PolicyReview } from '../policies/policy-review.js';
import { PolicyStore, type StoredPolicy } from '../policies/policy-store.js';
import { TableStore } from '../tables/table-store.js';
import { TagHooks } from '../tags/tag-hooks.js';
import { FunctionStore } from './function-store.js';

export interface FunctionUser {
  readonly kind: 'FUNCTION' | 'VIEW' | Policy['kind'];
  /** Null for what the caller may not see, and for a policy that the caller does not manage. */
  readonly name: string | null;
  /** What a policy is attached to. */
  readonly on: string | null;
}

/** Keeps the functions, policies and views that use a function in step with it. It runs inside a change. */
@Injectable()
export class FunctionUsers {
  constructor(
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly store: FunctionStore,
    private readonly binder: ExpressionBinder,
    private readonly tables: TableStore,
    private readonly policies: PolicyStore,
    private readonly reviews: PolicyReview,
    private readonly describer: PolicyDescriber,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
    guards: DropGuards,
  ) {
    guards.register({ beforeDrop: (doomed) => this.requireUnused(doomed) });
  }

  /** What calls it, directly or through other functions. */
  async list(subject: Subject, used: Securable): Promise<FunctionUser[]> {
    const { functions, policies, viewIds } = await this.store.usersOf(used.id);
    const users: FunctionUser[] = [];
    for (const id of [...functions.map((each) => each.id), ...viewIds]) {
      const { securable, visible } = await this.accessTo(subject, id);
      const kind = securable.kind === 'VIEW' ? 'VIEW' : 'FUNCTION';
      users.push({ kind, name: visible ? securable.fullName : null, on: null });
    }
    for (const { id } of policies) {
      const { kind, name, on } = (await this.policies.byId(id))!;
      const { manages } = await this.authorizer.accessTo(subject, on);
      users.push(manages ? { kind, name, on: on.fullName } : { kind, name: null, on: null });
    }
    return users;
  }

  /** Once the new definition has been saved. Those that are `pending`, or call one that is, wait for its turn. */
  async renewFunctions(
    subject: Subject,
    replaced: Securable,
    pending: ReadonlySet<string> = new Set(),
  ): Promise<void> {
    const waiting = new Set(pending);
    for (const each of (await this.store.usersOf(replaced.id)).functions) {
      if (each.calls.some(([, id]) => waiting.has(id))) waiting.add(each.id);
      if (waiting.has(each.id)) continue;
      const access = await this.accessTo(subject, each.id);
      const label = access.visible ? labelOf(access.securable) : 'another function';
      await refusing(replaced, label, this.renewFunction(each), { quotes: access.manages });
    }
  }

  /** After `renewFunctions`. It passes over those in `done`, and adds the others to it. Resolves to warnings. */
  async renewPoliciesAndViews(
    caller: Caller,
    subject: Subject,
    replaced: Securable,
    done = new Set<string>(),
  ): Promise<string[]> {
    const { policies, viewIds } = await this.store.usersOf(replaced.id);
    const isDue = (id: string): boolean => !done.has(id) && Boolean(done.add(id));
    const managed = async (id: string, what: string, isSteward = true): Promise<Securable> => {
      const access = await this.accessTo(subject, id);
      if (access.manages && isSteward) return access.securable;
      throw denied(
        replaced,
        `Replacing ${replaced.fullName} changes ${what} that ${subject.name} does not manage`,
        'Ask its steward to replace the function, or create one under another name.',
      );
    };

    const warnings: string[] = [];
    for (const id of policies.map((each) => each.id).filter(isDue)) {
      const policy = await this.policies.byId(id);
      // A propagated mask is renewed with its source. Once that is gone, only admins may change it.
      if (!policy || (policy.sourceId && (await this.policies.byId(policy.sourceId)))) continue;
      const access = await this.authorizer.accessTo(subject, policy.on);
      const isSteward = access.managesAt(policy.managedAtId) && (!policy.sourceId || isAdmin(subject));
      await managed(policy.on.id, 'a row filter or a column mask', isSteward);
      const label = policyLabelOf(policy);
      const more = await refusing(replaced, label, this.renewPolicy(caller, subject, policy));
      warnings.push(`This also changes ${label}.`, ...more);
    }

    for (const id of viewIds.filter(isDue)) {
      const view = await managed(id, 'a view');
      for (const renew of this.store.renewView)
        await refusing(replaced, labelOf(view), renew(caller, subject, id));
    }
    return warnings;
  }

  private async accessTo(subject: Subject, id: string): Promise<StoredAccess> {
    return this.authorizer.accessTo(subject, (await this.securables.byId(id))!);
  }

  private async renewFunction(stored: FunctionDefinition): Promise<void> {
    const { syntax, setting } = await this.binder.renew(undefined, bodyOf(stored), {
      groups: stored.groups,
      ...(stored.mapping && { mapping: stored.mapping }),
      functions: { calls: stored.calls, definitions: [] },
    });
    await this.store.save(bindFunction(stored.id, stored, syntax, setting));
  }

  /** With the checks and the record of CREATE OR REPLACE, whose author the subject becomes. */
  private async renewPolicy(caller: Caller, subject: Subject, before: StoredPolicy): Promise<string[]> {
    const { text, names: stored } = expressionOf(before)!;
    const { syntax, setting } = await this.binder.renew(subject, parseExpression(text), stored);
    const [table] = before.on.kind === 'TABLE' ? await this.tables.byIds([before.on.id]) : [];
    const purpose = before.kind === 'ROW FILTER' ? 'filter' : 'mask';
    const expression = {
      text,
      syntax,
      names: bindNewExpression(syntax, purpose, { ...setting, table }, stored),
    };
    const authorship = {
      authorId: caller.principalId,
      createdBy: caller.principalName,
      createdAt: new Date(),
    };
    const after: StoredPolicy =
      before.kind === 'ROW FILTER'
        ? { ...before, ...authorship, expression }
        : {
            ...before,
            ...authorship,
            mask: { kind: before.mask.kind === 'REDACT' ? 'REDACT' : 'EXPRESSION', expression },
          };

    await this.policies.save(after);
    // The hooks would take a change to a propagated mask for its drop, and keep it off that column for good.
    if (after.kind === 'COLUMN MASK' && !after.sourceId)
      for (const hook of this.hooks.registered) await hook.maskChanged(after);
    const warnings = await this.reviews.review(subject, after, { replaces: true });
    const described = async (policy: StoredPolicy): Promise<object> => ({
      ...(await this.describer.describe(policy)),
      functions: functionTextsOf(expressionOf(policy)?.names.functions),
    });
    await this.audit.recordChange(caller, {
      action: `CREATE ${after.kind}`,
      object: auditObjectOf(after.on),
      before: await described(before),
      after: await described(after),
    });
    return warnings;
  }

  /** The message names no user, as the caller may not see it. */
  private async requireUnused(doomed: readonly Securable[]): Promise<void> {
    const ids = new Set(doomed.map(({ id }) => id));
    for (const dropped of doomed.filter(({ kind }) => kind === 'FUNCTION')) {
      const { functions, policies, viewIds } = await this.store.usersOf(dropped.id);
      const users = [
        ...policies.map(({ onId }) => [onId, 'a row filter or a column mask'] as const),
        ...viewIds.map((id) => [id, 'a view'] as const),
        ...functions.map(({ id }) => [id, 'another function'] as const),
      ];
      const [, user] = users.find(([id]) => !ids.has(id)) ?? [];
      if (!user) continue;
      throw new WeirError('IN_USE', `${sentence(labelOf(dropped))} is used by ${user}`, {
        suggestion: `SHOW IMPACT OF FUNCTION ${dropped.fullName} lists what uses it.`,
      });
    }
  }
}

/** The reason is quoted only to those who manage the user, as it may name its columns. */
function refusing<T>(
  replaced: Securable,
  user: string,
  work: Promise<T>,
  { quotes = true } = {},
): Promise<T> {
  return work.catch((error: unknown) => {
    if (!(error instanceof WeirError) || error.status >= 500) throw error;
    const problem = `Replacing ${replaced.fullName} changes ${user}${quotes ? `. ${error.problem}` : ', which would no longer work'}`;
    throw new WeirError(error.code, problem, {
      suggestion: quotes ? error.suggestion : undefined,
      refusal: error.refusal,
    });
  });
}
