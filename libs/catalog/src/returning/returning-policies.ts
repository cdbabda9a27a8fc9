import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Directory } from '#lib/identity/internal';
import {
  callsTheSame,
  conditionTextsOf,
  describeMask,
  expressionOf,
  isUnder,
  labelOf,
  MAX_COMMENT_LENGTH,
  MAX_NAME_LENGTH,
  METASTORE_ID,
  pathOf,
  policyApplies,
  policyLabelOf,
  tagKeysUsedBy,
  type Policy,
  type Subject,
  type TagClauses,
} from '#lib/policy';
import { Database } from '#lib/store/internal';
import { FunctionStore } from '../functions/function-store.js';
import { auditObjectOf, sentence } from '../namespace/target.js';
import { PolicyDescriber } from '../policies/policy-describer.js';
import { PolicyStore, toPolicy, type StoredPolicy } from '../policies/policy-store.js';
import { PolicyEntity } from '../policies/policy.entity.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TagAdmission } from '../tags/tag-admission.js';
import { TagHooks } from '../tags/tag-hooks.js';
import { DroppedProtections, type DroppedProtection } from './dropped-protections.js';
import { withoutWhen, type KeptPolicy } from './protection.js';

type Row = KeptPolicy['row'];

export interface ReturnedPolicy {
  readonly policy: Policy;
  /** How it differs from what it was, and who may lift it. */
  readonly notes: readonly string[];
}

const AS_NULL = { mask: 'NULL', expression: null, names: null } as const;
const AS_FALSE = { expression: 'FALSE', names: { qualifiers: [], groups: [] } } as const;

/** Attaches a dropped table's policies to the table that now holds its files. It runs inside a change. */
@Injectable()
export class ReturningPolicies {
  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly dropped: DroppedProtections,
    private readonly store: PolicyStore,
    private readonly describer: PolicyDescriber,
    private readonly functions: FunctionStore,
    private readonly tags: TagAdmission,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
  ) {}

  /** The table has its tags back already. */
  async attach(
    caller: Caller,
    subject: Subject,
    table: RegisteredTable,
    from: DroppedProtection,
  ): Promise<ReturnedPolicy[]> {
    const { securable } = table;
    const attached = table.policies.filter(({ on }) => on.id === securable.id);
    const returned: ReturnedPolicy[] = [];
    for (const kept of from.protection.policies) {
      const wasOwn = kept.row.securableId === from.tableId;
      // UNDROP has put it back.
      if (wasOwn && attached.some(({ id }) => id === kept.row.id)) continue;
      const due = wasOwn ? kept.row : await this.inheritedRow(kept, table);
      if (!due) continue;

      const couldLift = await this.dropped.couldLift(subject, from.protection, kept);
      const managedAtId = managedAt(kept, table, couldLift);
      const { row, note } = await this.madeSafe(subject, table, { ...kept, row: due });
      const policy: StoredPolicy = {
        ...toPolicy({ ...row, createdAt: new Date() }, securable),
        id: randomUUID(),
        // Lineage leads to the dropped table, so it could withdraw a propagated mask here but not renew it.
        sourceId: null,
        name: freeName(row, attached),
        managedAtId,
        createdBy: caller.principalName,
      };
      const hasTwin = table.policies.some(
        (other) =>
          other.on.id !== securable.id &&
          (couldLift || other.on.id === managedAtId) &&
          policyApplies(other, table) &&
          doTheSame(other, policy),
      );
      if (hasTwin && !kept.isOwners) continue;

      await this.save(caller, policy);
      attached.push(policy);
      const label = sentence(policyLabelOf(policy));
      const stewards = couldLift ? undefined : `can be lifted only by ${stewardsOf(policy)}`;
      returned.push({ policy, notes: [note, stewards].flatMap((text) => (text ? `${label} ${text}.` : [])) });
    }
    return returned;
  }

  /**
   * For policies whose functions changed while the table was gone. The old body may show what the new one hides, and
   * whoever wrote the new one needed no right over the policy, so neither can be trusted. Resolves to warnings.
   */
  async closeOutdated(caller: Caller, { securable }: RegisteredTable): Promise<string[]> {
    const warnings: string[] = [];
    for (const policy of await this.store.attachedTo([securable])) {
      const fate = await this.functions.fateOf(expressionOf(policy)?.names.functions?.definitions ?? []);
      const label = sentence(policyLabelOf(policy));
      if (fate === 'dropped')
        warnings.push(
          `${label} calls a function that has since been dropped. It keeps the earlier body until you set it again.`,
        );
      if (fate !== 'replaced') continue;
      const stored = await this.database.repository(PolicyEntity).findOneByOrFail({ id: policy.id });
      const { row, note } = closed(stored, 'calls a function that has since been replaced');
      const safe = toPolicy({ ...row, createdAt: new Date() }, securable);
      await this.save(caller, safe, policy);
      // A propagated mask is renewed from its source, if that is still there.
      if (safe.sourceId && (await this.store.byId(safe.sourceId))) continue;
      // The hooks would take a change to a propagated mask for its drop.
      if (safe.kind === 'COLUMN MASK' && !safe.sourceId)
        for (const hook of this.hooks.registered) await hook.maskChanged(safe);
      warnings.push(`${label} ${note}.`);
    }
    return warnings;
  }

  /** What a policy of a container or a source becomes on the table. Undefined where the table needs no copy. */
  private async inheritedRow(
    { row, sourceLocation }: KeptPolicy,
    table: RegisteredTable,
  ): Promise<Row | undefined> {
    let today = row;
    if (sourceLocation !== undefined) {
      if (table.sources.some(({ location }) => location === sourceLocation)) return undefined;
    } else if (isUnder(table.securable, row.securableId)) {
      // What its own stewards did to it meanwhile holds, but a container's new tag must not shake it off.
      const policy = table.policies.find(({ id }) => id === row.id);
      if (!policy || policyApplies(policy, table) || !haveSameTagClauses(policy, row)) return undefined;
    }
    if (sourceLocation === undefined)
      today = (await this.database.repository(PolicyEntity).findOneBy({ id: row.id })) ?? row;
    // A filter stays a condition, whatever the tags of the new containers.
    return today.kind === 'ROW FILTER'
      ? { ...withoutWhen(today), restrictive: true, withTags: [] }
      : withoutWhen(today);
  }

  /** Where a policy cannot mean what it meant, it shows less. */
  private async madeSafe(
    subject: Subject,
    table: RegisteredTable,
    kept: KeptPolicy,
  ): Promise<{ row: Row; note?: string }> {
    const groupIds = kept.row.names?.groups.map(([, id]) => id) ?? [];
    const living = await this.directory.byIds([...kept.row.exceptIds, ...groupIds]);
    const row = { ...kept.row, exceptIds: kept.row.exceptIds.filter((id) => living.has(id)) };

    // NOT is_member() would now be TRUE for everyone.
    if (!groupIds.every((id) => living.has(id))) return closed(row, 'named a group that is gone');

    const [catalog] = pathOf(table.securable);
    if (row.mask !== 'HASH' || !catalog || catalog.id === kept.catalogId) return { row };
    // Whoever writes values under a catalog's key can test guesses at all that is hashed with it.
    const managesBoth =
      (await this.dropped.managesAny(subject, [kept.catalogId])) &&
      (await this.dropped.managesAny(subject, [catalog.id]));
    return managesBoth
      ? { row, note: `now uses the key of ${labelOf(catalog)}, so its hashes differ from earlier ones` }
      : {
          row: { ...row, ...AS_NULL },
          note: "gives NULL in place of HASH, since using another catalog's key needs MANAGE on both",
        };
  }

  private async save(caller: Caller, policy: StoredPolicy, before?: StoredPolicy): Promise<void> {
    for (const key of tagKeysUsedBy(policy)) await this.tags.admit(caller, { key, value: null }, 'match');
    await this.store.save(policy);
    await this.audit.recordChange(caller, {
      action: `CREATE ${policy.kind}`,
      object: auditObjectOf(policy.on),
      before: before && (await this.describer.describe(before)),
      after: await this.describer.describe(policy),
    });
  }
}

function closed(row: Row, why: string): { row: Row; note: string } {
  const comment = `Was: ${row.expression}`.slice(0, MAX_COMMENT_LENGTH);
  const [shut, effect] = row.kind === 'ROW FILTER' ? [AS_FALSE, 'passes no row'] : [AS_NULL, 'gives NULL'];
  const note = `${why}, so it ${effect} until it is replaced. Its comment has the expression`;
  return { row: { ...row, ...shut, comment }, note };
}

/** Who may lift a policy that has a `managedAtId`. */
export function stewardsOf({ on, managedAtId }: Policy): string {
  const container = pathOf(on).find(({ id }) => id === managedAtId);
  return container ? `a steward of ${labelOf(container)}` : 'an admin';
}

/** Registering makes one the table's owner, which must not be a way to lift what one could not lift before. */
function managedAt(
  { stewardedAt, isOwners }: KeptPolicy,
  table: RegisteredTable,
  couldLift: boolean,
): string | null {
  if (!couldLift) return stewardedAt.findLast((id) => isUnder(table.securable, id)) ?? METASTORE_ID;
  return isOwners ? null : (pathOf(table.securable)[stewardedAt.length - 1]?.id ?? METASTORE_ID);
}

function freeName({ kind, name }: Row, attached: readonly Policy[]): string {
  let free = name;
  for (let count = 2; attached.some((other) => other.kind === kind && other.name === free); count++)
    free = `${name.slice(0, MAX_NAME_LENGTH - `_${count}`.length)}_${count}`;
  return free;
}

function sameItems<Item>(some: readonly Item[], others: readonly Item[]): boolean {
  return isDeepStrictEqual(new Set(some), new Set(others));
}

function haveSameTagClauses(one: TagClauses, other: TagClauses): boolean {
  return (
    sameItems(one.withTags, other.withTags) &&
    isDeepStrictEqual(conditionTextsOf(one), conditionTextsOf(other))
  );
}

/** For two policies that both apply to a table. */
function doTheSame(one: Policy, other: Policy): boolean {
  const effectOf = (policy: Policy): unknown[] =>
    policy.kind === 'ROW FILTER'
      ? [policy.expression.text]
      : [
          describeMask(policy.mask),
          policy.columnId,
          new Set(policy.withTags),
          conditionTextsOf(policy).matchColumns,
        ];
  return (
    isDeepStrictEqual(effectOf(one), effectOf(other)) &&
    callsTheSame(one, other) &&
    sameItems(one.exceptIds, other.exceptIds) &&
    sameItems(one.toIds ?? [], other.toIds ?? [])
  );
}
