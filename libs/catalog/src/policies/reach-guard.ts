import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  exemptionsFrom,
  holdsOn,
  isUnder,
  labelOf,
  pathKey,
  pathOf,
  policyLabelOf,
  type Access,
  type Policy,
  type Securable,
  type Subject,
} from '#lib/policy';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { denied } from '../access/refusals.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { stewardsOf } from '../returning/returning-policies.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { maskedColumnsReadBy } from './masked-reads.js';
import { PolicyStore } from './policy-store.js';

/** To be made after a change. It throws to refuse. */
type Check = () => Promise<void>;

/** Called before a change. It gives no check where it has nothing to protect. */
type ReachWatcher = (subject: Subject, scopes: readonly Securable[]) => Promise<Check | undefined>;

/** Stops changes to tags and names from loosening what someone else has set. */
@Injectable()
export class ReachGuard {
  /** For what other libraries attach to securables. */
  readonly watchers = new Set<ReachWatcher>();
  /** Each hears, outside any transaction, of a securable that has new tags or a new place. */
  readonly listeners = new Set<(caller: Caller, id: string) => Promise<void>>();

  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly policies: PolicyStore,
    private readonly tables: TableStore,
  ) {}

  /**
   * Makes a change to `scope` inside the current transaction, and throws if a table in it got out of
   * the reach of a policy that the subject does not manage. `leaves` says that the change drops or moves it.
   */
  async guard(
    subject: Subject,
    scope: Securable,
    { leaves = false },
    change: () => Promise<unknown>,
  ): Promise<void> {
    const denying = leaves ? await this.denyingContainers(subject, scope) : [];
    const check = await this.watch(subject, [scope], async () => {
      const moved = denying.length > 0 ? await this.securables.byId(scope.id) : undefined;
      const left = denying.find(({ id }) => !moved || !isUnder(moved, id));
      if (left)
        throw denied(
          scope,
          `Taking ${labelOf(scope)} out from under a DENY on ${labelOf(left)} needs MANAGE there`,
        );
    });
    await change();
    await check?.();
  }

  /** Before a change to scopes of which none holds another. Undefined where no change to them could be refused. */
  async watch(subject: Subject, scopes: readonly Securable[], own?: Check): Promise<Check | undefined> {
    const checks: (Check | undefined)[] = [];
    for (const watcher of this.watchers) checks.push(await watcher(subject, scopes));
    checks.push(own, await this.watchPolicies(subject, scopes));
    if (!checks.some(Boolean)) return undefined;
    return async () => {
      for (const check of checks) await check?.();
    };
  }

  /** A caller that joins a larger change is left to do the listeners' work after it. */
  async announce(caller: Caller, id: string): Promise<void> {
    if (!this.database.inTransaction) for (const listener of this.listeners) await listener(caller, id);
  }

  private async watchPolicies(subject: Subject, scopes: readonly Securable[]): Promise<Check | undefined> {
    const around = await this.policies.attachedTo(
      scopes.filter((scope) => !holdsTables(scope)).flatMap(pathOf),
    );
    for (const scope of scopes.filter(holdsTables)) around.push(...(await this.policies.around(scope)));
    const foreign = await this.unmanaged(subject, around);
    // A propagated mask goes with its table, but is no more the owner's to look behind than an inherited one.
    const shielding = new Set([...foreign, ...around.flatMap(({ id, sourceId }) => (sourceId ? id : []))]);
    if (shielding.size === 0) return undefined;

    const scopeOf = new Map<string, Securable>();
    for (const scope of scopes) for (const id of await this.tables.idsUnder(scope)) scopeOf.set(id, scope);
    const ids = [...scopeOf.keys()];
    const before = await this.tables.byIds(ids);
    const containers = await this.securables.byIds(scopes.filter(holdsTables).map(({ id }) => id));
    const guarded = around.filter(({ id }) => foreign.has(id));
    return async () => {
      // An empty container counts too, since the tables that are made in it will have its tags.
      for (const container of containers) {
        const changed = await this.securables.byId(container.id);
        if (changed)
          requireNoNewExemption(
            guarded.filter(({ on }) => isUnder(changed, on.id)),
            { securable: container, columns: [] },
            { securable: changed, columns: [] },
          );
      }
      const after = new Map((await this.tables.byIds(ids)).map((table) => [table.securable.id, table]));
      for (const table of before) {
        const { id } = table.securable;
        const changed = after.get(id);
        requireSameHolds(scopeOf.get(id)!, table, changed, foreign);
        if (!changed) continue;
        requireNoNewExemption(
          table.policies.filter(
            (policy) => foreign.has(policy.id) && isUnder(changed.securable, policy.on.id),
          ),
          table,
          changed,
        );
        requireNoNewProbe(subject, table, changed, shielding);
      }
    };
  }

  /** The ids of the policies whose attachment the subject does not manage. */
  private async unmanaged(subject: Subject, policies: readonly Policy[]): Promise<Set<string>> {
    const accesses = await this.authorizer.accessToEach(
      subject,
      policies.map(({ on }) => on),
    );
    const isManaged = ({ managedAtId }: Policy, access?: Access): boolean =>
      access !== undefined && access.manages && access.managesAt(managedAtId);
    return new Set(
      policies.filter((policy, index) => !isManaged(policy, accesses[index])).map(({ id }) => id),
    );
  }

  /** The containers that deny the subject something and that it does not manage. */
  private async denyingContainers(subject: Subject, scope: Securable): Promise<Securable[]> {
    const access = await this.authorizer.accessTo(subject, scope);
    return pathOf(scope)
      .slice(0, -1)
      .filter(
        ({ id, kind }) =>
          !access.at(kind).manages &&
          access.grants.some((grant) => grant.effect === 'DENY' && grant.securableId === id),
      );
  }
}

export function holdsTables({ kind }: Pick<Securable, 'kind'>): boolean {
  return kind === 'CATALOG' || kind === 'SCHEMA';
}

function requireSameHolds(
  scope: Securable,
  before: RegisteredTable,
  after: RegisteredTable | undefined,
  foreign: Set<string>,
): void {
  for (const policy of before.policies.filter(({ id }) => foreign.has(id))) {
    // One that came back with the files comes back again after another drop.
    if (policy.managedAtId && !after) continue;
    if (
      policy.kind === 'COLUMN MASK' &&
      policy.mask.kind === 'HASH' &&
      policy.managedAtId &&
      after?.hashKeyId !== before.hashKeyId
    )
      throw denied(
        scope,
        `This would give ${policyLabelOf(policy)} another key, which only ${stewardsOf(policy)} may do`,
      );
    const kept = new Set(after?.policies.some(({ id }) => id === policy.id) ? holdsOn(policy, after) : []);
    if (holdsOn(policy, before).every((hold) => kept.has(hold))) continue;
    throw wouldLift(scope, policy);
  }
}

type Tagged = Parameters<typeof exemptionsFrom>[1];

function requireNoNewExemption(policies: readonly Policy[], before: Tagged, after: Tagged): void {
  for (const policy of policies) {
    const had = new Set(exemptionsFrom(policy, before));
    if (exemptionsFrom(policy, after).some((each) => !had.has(each)))
      throw wouldLift(before.securable, policy);
  }
}

function wouldLift(scope: Securable, policy: Policy): Error {
  const needed = policy.managedAtId ? stewardsOf(policy) : `MANAGE on ${labelOf(policy.on)}`;
  return denied(scope, `This would stop ${policyLabelOf(policy)} from applying, which needs ${needed}`);
}

/** A tag or a move must not point the subject's own policy at a column that someone else has masked. */
function requireNoNewProbe(
  subject: Subject,
  before: RegisteredTable,
  after: RegisteredTable,
  foreign: Set<string>,
): void {
  const probes = (policy: Policy, table: RegisteredTable): string[][] =>
    table.policies.some(({ id }) => id === policy.id)
      ? maskedColumnsReadBy(policy, table, subject, ({ id }) => foreign.has(id))
      : [];
  for (const policy of after.policies.filter(({ id }) => !foreign.has(id))) {
    const alreadyRead = new Set(probes(policy, before).map(pathKey));
    const pointedAt = probes(policy, after).find((path) => !alreadyRead.has(pathKey(path)));
    if (pointedAt) {
      throw denied(
        after.securable,
        `This would make ${policyLabelOf(policy)} read ${formatName(pointedAt)}, which is masked for ${subject.name}`,
      );
    }
  }
}
