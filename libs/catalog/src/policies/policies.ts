import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { didYouMean, WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import {
  expressionOf,
  isAdmin,
  isAlternative,
  labelOf,
  policyLabelOf,
  type Policy,
  type Securable,
  type Subject,
  type TableShape,
} from '#lib/policy';
import type { Target } from '#lib/sql';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { denied } from '../access/refusals.js';
import { auditObjectOf, sentence, storedName, targetOf } from '../namespace/target.js';
import { stewardsOf } from '../returning/returning-policies.js';
import { LogMirror } from '../tables/log-mirror.js';
import { TagAdmission } from '../tags/tag-admission.js';
import { TagHooks } from '../tags/tag-hooks.js';
import { mappingTableOf, PolicyBuilder, type FilterCreation, type MaskCreation } from './policy-builder.js';
import { PolicyDescriber } from './policy-describer.js';
import { untouchedBy } from './policy-edit.js';
import { PolicyReview } from './policy-review.js';
import { PolicyStore, type StoredPolicy } from './policy-store.js';

export interface CreationOptions {
  /** Must be false inside a transaction. */
  readonly refreshLog?: boolean;
  /** The schema that a write is about to give the table, whose columns the catalog expects already. */
  readonly shape?: TableShape | undefined;
}

export interface PolicyName {
  /** Without it, the name must belong to one policy. */
  readonly kind?: Policy['kind'] | undefined;
  readonly name: string;
  readonly on: Target;
}

/** Creates, renames and drops row filters and column masks. Each needs MANAGE where the policy is attached. */
@Injectable()
export class Policies {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly mirror: LogMirror,
    private readonly store: PolicyStore,
    private readonly builder: PolicyBuilder,
    private readonly reviews: PolicyReview,
    private readonly describer: PolicyDescriber,
    private readonly tags: TagAdmission,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
  ) {}

  /** Resolves to warnings. */
  async create(
    caller: Caller,
    creation: FilterCreation | MaskCreation,
    { refreshLog = true, shape }: CreationOptions = {},
  ): Promise<string[]> {
    const kind = 'mask' in creation ? 'COLUMN MASK' : 'ROW FILTER';
    const action = `CREATE ${kind}`;
    const { on, name, edit } = creation;
    const onExisting = edit ? 'replace' : (creation.onExisting ?? 'fail');
    if (!['CATALOG', 'SCHEMA', 'TABLE'].includes(on.kind)) {
      throw new WeirError(
        'INVALID_ARGUMENT',
        `A ${kind.toLowerCase()} is attached to a table, a schema or a catalog`,
      );
    }
    const { securable } = await this.gatekeeper.read(caller, action, (subject) =>
      this.authorizer.manage(subject, on),
    );
    const mapping =
      'mask' in creation ? undefined : mappingTableOf(creation.expression, targetOf(securable).name);
    if (refreshLog && on.kind === 'TABLE') await this.mirror.refreshVisible(caller, action, on);
    if (refreshLog && mapping) await this.mirror.refreshVisible(caller, action, mapping);

    return this.gatekeeper.change(caller, action, async (subject) => {
      const access = await this.authorizer.manage(subject, on);
      const siblings = await this.siblings(access.securable, kind);
      const existing = edit ? required(siblings, { kind, name }, access.securable) : named(siblings, name);
      if (existing && onExisting === 'keep') return [];
      if (existing && onExisting === 'fail') throw taken(existing);
      if (existing) requireOwn(existing);
      const untouched =
        edit && existing && untouchedBy(edit, creation, existing, await this.describer.describe(existing));
      const policy = await this.builder.build(caller, access, creation, shape, untouched);
      // Whoever wrote an expression stays its author, and so cannot probe with it.
      const keepsAuthor = untouched?.expression && untouched.expression === expressionOf(policy);
      const saved = existing
        ? {
            ...policy,
            id: existing.id,
            managedAtId: existing.managedAtId ?? null,
            ...(keepsAuthor && { authorId: existing.authorId ?? null }),
          }
        : policy;
      // One more alternative widens the others.
      for (const other of siblings)
        if (other === existing || (isAlternative(saved) && isAlternative(other)))
          requireStewardOf(access, other);
      await this.store.save(saved);
      await this.propagate(saved);
      const warnings = await this.reviews.review(subject, saved, { replaces: existing !== undefined, shape });
      await this.record(caller, action, access.securable, existing, saved);
      return [...warnings, ...(await this.tags.warningsFor(saved))];
    });
  }

  /** Resolves to warnings. */
  drop(caller: Caller, { kind, name, on }: PolicyName, { ifExists = false } = {}): Promise<string[]> {
    return this.gatekeeper.change(caller, `DROP ${kind ?? 'POLICY'}`, async (subject) => {
      const access = await this.authorizer.manage(subject, on);
      const { securable } = access;
      const siblings = await this.siblings(securable, kind);
      if (ifExists && !named(siblings, name)) return [];
      const policy = required(siblings, { kind, name }, securable);
      requireStewardOf(access, policy);
      await this.requireMayLift(subject, policy);
      await this.store.delete(policy);
      await this.propagate(policy);
      await this.record(caller, `DROP ${policy.kind}`, securable, policy, undefined);
      const wasLast = isAlternative(policy) && siblings.filter(isAlternative).length === 1;
      return wasLast
        ? [
            `That was the last plain row filter on ${securable.fullName}, so readers now see every row that the remaining conditions allow.`,
          ]
        : [];
    });
  }

  rename(caller: Caller, { kind, name, on }: PolicyName & Pick<Policy, 'kind'>, to: string): Promise<void> {
    return this.gatekeeper.change(caller, `RENAME ${kind}`, async (subject) => {
      const { securable } = await this.authorizer.manage(subject, on);
      const siblings = await this.siblings(securable, kind);
      const policy = required(siblings, { kind, name }, securable);
      requireOwn(policy);
      const holder = named(siblings, to);
      if (holder && holder !== policy) throw taken(holder);
      const renamed = { ...policy, name: storedName(to, 'policy') };
      await this.store.save(renamed);
      await this.record(caller, `RENAME ${kind}`, securable, policy, renamed);
    });
  }

  private async propagate(policy: StoredPolicy): Promise<void> {
    if (policy.kind === 'COLUMN MASK')
      for (const hook of this.hooks.registered) await hook.maskChanged(policy);
  }

  /** A propagated mask belongs to the stewards of the table that it came from. */
  private async requireMayLift(subject: Subject, policy: StoredPolicy): Promise<void> {
    if (!policy.sourceId || isAdmin(subject)) return;
    const source = await this.store.byId(policy.sourceId);
    const access = source && (await this.authorizer.accessTo(subject, source.on));
    if (access?.manages && access.managesAt(source?.managedAtId)) return;
    throw denied(
      policy.on,
      `Dropping ${policyLabelOf(policy)} needs MANAGE on the table that it was propagated from`,
    );
  }

  private async siblings(on: Securable, kind: PolicyName['kind']): Promise<StoredPolicy[]> {
    return (await this.store.attachedTo([on])).filter((policy) => policy.kind === (kind ?? policy.kind));
  }

  private async record(
    caller: Caller,
    action: string,
    on: Securable,
    before?: StoredPolicy,
    after?: StoredPolicy,
  ): Promise<void> {
    await this.audit.recordChange(caller, {
      action,
      object: auditObjectOf(on),
      before: before && (await this.describer.describe(before)),
      after: after && (await this.describer.describe(after)),
    });
  }
}

function named(policies: readonly StoredPolicy[], name: string): StoredPolicy | undefined {
  return policies.find((policy) => policy.name === name.toLowerCase());
}

export function required(
  policies: readonly StoredPolicy[],
  { kind, name }: Omit<PolicyName, 'on'>,
  on: Securable,
): StoredPolicy {
  const [policy, another] = policies.filter((each) => each.name === name.toLowerCase());
  if (another)
    throw new WeirError(
      'INVALID_ARGUMENT',
      `A row filter and a column mask on ${labelOf(on)} are both named ${name}`,
      {
        suggestion: 'Write ROW FILTER or COLUMN MASK in place of POLICY.',
      },
    );
  if (policy) return policy;
  throw new WeirError(
    'NOT_FOUND',
    `There is no ${kind?.toLowerCase() ?? 'policy'} ${name} on ${labelOf(on)}`,
    {
      suggestion: didYouMean(
        name,
        policies.map((other) => other.name),
      ),
    },
  );
}

function requireStewardOf(access: StoredAccess, policy: Policy): void {
  if (access.managesAt(policy.managedAtId)) return;
  throw denied(
    policy.on,
    `${sentence(policyLabelOf(policy))} came back with a dropped table's files, and only ${stewardsOf(policy)} may lift or widen it`,
  );
}

function requireOwn(policy: StoredPolicy): void {
  if (!policy.sourceId) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `${sentence(policyLabelOf(policy))} was propagated from another table`,
    {
      suggestion: 'Change the mask there, or drop this one and create your own.',
    },
  );
}

export function taken(policy: Policy): WeirError {
  return new WeirError('ALREADY_EXISTS', `${sentence(policyLabelOf(policy))} already exists`, {
    suggestion: 'CREATE OR REPLACE changes it in one step.',
  });
}
