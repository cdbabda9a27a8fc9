import { Injectable } from '@nestjs/common';
import { Any, IsNull } from 'typeorm';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { didYouMean, WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import {
  columnsReadBy,
  ColumnTree,
  findingsOn,
  isAdmin,
  latestIdOf,
  maskedColumns,
  pathKey,
  pathsOverlap,
  policyApplies,
  policyLabelOf,
  type KnownColumn,
  type Policy,
  type Subject,
  type TagCondition,
} from '#lib/policy';
import { formatName, type Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { denied } from '../access/refusals.js';
import { auditObjectOf, tableNamed, targetOf } from '../namespace/target.js';
import { PolicyEntity } from '../policies/policy.entity.js';
import { PolicyStore } from '../policies/policy-store.js';
import { ReachGuard } from '../policies/reach-guard.js';
import { TagHooks } from '../tags/tag-hooks.js';
import { Tags } from '../tags/tags.js';
import { columnIdsIn } from './column-finder.js';
import { LogMirror } from './log-mirror.js';
import type { RegisteredTable } from './registered-table.js';
import { TableStore } from './table-store.js';
import { TableColumnEntity } from './table.entities.js';

const ACTION = 'REBIND COLUMN';

export interface Rebinding {
  readonly table: Name;
  /** A column that the table has lost. */
  readonly column: Name;
  readonly to: Name;
}

interface Pair {
  readonly lost: KnownColumn;
  readonly heir: KnownColumn;
}

/**
 * Declares that a column carries on one which an engine has renamed. The old one stays protected, since old
 * versions, clones and lineage still know the values by it.
 */
@Injectable()
export class ColumnRebinding {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly mirror: LogMirror,
    private readonly tables: TableStore,
    private readonly policies: PolicyStore,
    private readonly tags: Tags,
    private readonly reach: ReachGuard,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
  ) {}

  /** Resolves to warnings: what is still wrong with the table's policies. */
  async rebind(caller: Caller, { table: name, column, to }: Rebinding): Promise<string[]> {
    const target = tableNamed(name);
    await this.mirror.refreshVisible(caller, ACTION, target);
    const { id, warnings } = await this.gatekeeper.change(caller, ACTION, async (subject) => {
      const access = await this.authorizer.manage(subject, target);
      const { securable } = access;
      const table = await this.tables.get(securable);
      // Refuses an unknown name, with the nearest known one.
      columnIdsIn(access, table)(to);
      const pairs = pairsOf(table, column, to);
      const affected = affectedPolicies(table, pairs);
      await this.requireStewardOf(subject, affected);
      const changes = tagsToCarry(pairs).map((change) => ({ ...change, target: targetOf(securable) }));

      const ofTags: string[] = [];
      await this.reach.guard(subject, securable, {}, async () => {
        for (const pair of pairs) await this.succeed(table, pair);
        if (changes.length > 0) ofTags.push(...(await this.tags.changeEach(caller, changes)));
      });
      for (const policy of await this.policies.attachedTo([securable])) {
        if (policy.kind !== 'COLUMN MASK' || !affected.some((each) => each.id === policy.id)) continue;
        // Renewing a propagated one would stop it at this column.
        if (!policy.sourceId) for (const hook of this.hooks.registered) await hook.maskChanged(policy);
      }
      await this.audit.recordChange(caller, {
        action: ACTION,
        object: auditObjectOf(securable),
        before: { column: formatName(column) },
        after: { column: formatName(to), policies: affected.map(policyLabelOf) },
      });
      const left = findingsOn(await this.tables.get(securable)).map(({ message }) => message);
      return { id: securable.id, warnings: [...ofTags, ...left] };
    });
    await this.reach.announce(caller, id);
    return warnings;
  }

  /** Choosing the wrong column would leave the right one without the policy. */
  private async requireStewardOf(subject: Subject, policies: readonly Policy[]): Promise<void> {
    for (const policy of policies) {
      const { sourceId } = (await this.policies.byId(policy.id))!;
      const original = sourceId ? await this.policies.byId(sourceId) : policy;
      const access = original && (await this.authorizer.accessTo(subject, original.on));
      if (isAdmin(subject) || (access?.manages && access.managesAt(original?.managedAtId))) continue;
      const where = sourceId ? 'on the table that it was propagated from' : 'where it was set';
      throw denied(policy.on, `This changes ${policyLabelOf(policy)}, which needs MANAGE ${where}`);
    }
  }

  /** A key that has both columns stays as it is. */
  private async moveKeys(tableId: string, lostId: string, heirId: string): Promise<void> {
    await this.database.query(
      `UPDATE table_keys SET column_ids = array_replace(column_ids, $2, $3), timeseries_ids = array_replace(timeseries_ids, $2, $3)
       WHERE table_id = $1 AND $3::text <> ALL(column_ids)`,
      [tableId, lostId, heirId],
    );
    await this.database.query(
      `UPDATE table_keys SET parent_column_ids = array_replace(parent_column_ids, $2, $3)
       WHERE parent_id = $1 AND $3::text <> ALL(parent_column_ids)`,
      [tableId, lostId, heirId],
    );
  }

  private async succeed({ securable, columns }: RegisteredTable, { lost, heir }: Pair): Promise<void> {
    const tableId = securable.id;
    const line = new Set([lost, heir].map(latestIdOf));
    const earlier = columns.filter((each) => each !== heir && line.has(latestIdOf(each))).map(({ id }) => id);
    const stored = this.database.repository(TableColumnEntity);
    await stored.update({ tableId, columnId: Any(earlier) }, { successorId: heir.id });
    await stored.update({ tableId, columnId: heir.id }, { successorId: null });

    if (heir.path.length === 1) await this.moveKeys(tableId, lost.id, heir.id);

    // A propagated mask stays where lineage put it, and covers the successor from there.
    const masks = this.database.repository(PolicyEntity);
    for (const { id, names } of await masks.findBy({
      securableId: tableId,
      columnId: lost.id,
      sourceId: IsNull(),
    })) {
      const bound = names?.columns?.map(([name, old]) => [name, old === lost.id ? heir.id : old] as const);
      await this.database
        .repository(PolicyEntity)
        .update(id, { columnId: heir.id, names: names && { ...names, columns: bound } });
    }
  }
}

/** The lost columns of that name and their nested fields, each with its counterpart if it has one. */
function pairsOf({ securable, columns }: RegisteredTable, from: Name, to: Name): Pair[] {
  const live = new Map(
    columns.flatMap((each) => (each.dropped ? [] : [[pathKey(each.path), each] as const])),
  );
  const gone = columns.filter(({ dropped }) => dropped);
  const named = gone.filter(({ path }) => pathKey(path) === pathKey(from));
  const [written, { fullName }] = [formatName(from), securable];
  if (named.length === 0) {
    if (live.has(pathKey(from)))
      throw new WeirError('INVALID_ARGUMENT', `${fullName} still has the column ${written}`, {
        suggestion:
          'Only a column that the table has lost can be rebound. RENAME COLUMN keeps tags and policies.',
      });
    const names = gone.map(({ path }) => formatName(path));
    throw new WeirError('UNKNOWN_COLUMN', `${fullName} has not lost a column ${written}`, {
      suggestion: didYouMean(written, names),
    });
  }
  return gone.flatMap((lost) => {
    if (pathKey(lost.path.slice(0, from.length)) !== pathKey(from)) return [];
    const heir = live.get(pathKey([...to, ...lost.path.slice(from.length)]));
    const taken = columns.find(({ id, dropped }) => id === lost.successorId && !dropped);
    if (taken && taken !== heir)
      throw new WeirError(
        'ALREADY_EXISTS',
        `${formatName(lost.path)} has already been rebound to ${formatName(taken.path)}`,
        {
          suggestion: 'Set tags and policies on any other column that holds its values.',
        },
      );
    return heir ? { lost, heir } : [];
  });
}

/**
 * Every policy that stops reads, and so may be waiting for a lost column, and those that mask or read either column.
 * In old versions, a policy on the new column comes to bind to the lost one.
 */
function affectedPolicies(table: RegisteredTable, pairs: readonly Pair[]): Policy[] {
  const unbound = findingsOn(table).flatMap(({ kind, policies }) =>
    kind === 'POLICY_UNBOUND' ? policies : [],
  );
  const version = { table, shape: table.shape, tree: new ColumnTree(table.shape.fields) };
  const paired = new Set(pairs.flatMap(({ lost, heir }) => [lost, heir]));
  return table.policies.filter(
    (policy) =>
      policyApplies(policy, table) &&
      (unbound.includes(policy) ||
        (policy.kind === 'COLUMN MASK' &&
          maskedColumns(policy, table).some((masked) => paired.has(masked))) ||
        columnsReadBy(policy, version).some((path) =>
          pairs.some(({ heir }) => pathsOverlap(path, heir.path)),
        )),
  );
}

function tagsToCarry(pairs: readonly Pair[]): { column: Name; set: TagCondition[] }[] {
  return [...new Set(pairs.map(({ heir }) => heir))].flatMap((heir) => {
    const tags = new Map(heir.tags);
    for (const { lost } of pairs.filter((pair) => pair.heir === heir)) {
      for (const [key, value] of lost.tags) {
        if (tags.has(key) && tags.get(key) !== value) {
          const problem = `The tag ${key} has one value on ${formatName(lost.path)} and another on ${formatName(heir.path)}`;
          throw new WeirError('INVALID_ARGUMENT', problem, { suggestion: 'Unset the wrong one first.' });
        }
        tags.set(key, value);
      }
    }
    const set = [...tags].flatMap(([key, value]) => (heir.tags.has(key) ? [] : { key, value }));
    return set.length > 0 ? { column: heir.path, set } : [];
  });
}
