import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import {
  expressionOf,
  findingsOn,
  groupsNamedIn,
  isUnder,
  policyApplies,
  policyLabelOf,
  type Policy,
  type Securable,
  type Subject,
} from '#lib/policy';
import type { Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { sentence } from '../namespace/target.js';
import { isAboutFiles } from '../tables/redaction.js';
import { LogMirror } from '../tables/log-mirror.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { FindingSources, type Finding, type FindingSource, type InScope } from './finding-sources.js';
import { PolicyStore } from './policy-store.js';
import { PolicyEntity } from './policy.entity.js';

const ACTION = 'SHOW FINDINGS';
const LOGS_AT_ONCE = 8;

function finding(
  kind: Finding['kind'],
  on: Securable,
  policies: readonly Policy[],
  message: string,
  column?: string,
): Finding {
  return {
    kind,
    object: { kind: on.kind, fullName: on.fullName },
    policies: policies.map(({ name }) => name),
    faultyPolicies: policies,
    column: column ?? null,
    message,
  };
}

function policyFindingsOn(table: RegisteredTable): Finding[] {
  return findingsOn(table).map(({ kind, policies, message, column, ...details }) => ({
    ...finding(kind, table.securable, policies, message, column),
    ...details,
  }));
}

/** Works out, on request, what is wrong with the policies on everything that the caller manages. */
@Injectable()
export class Findings {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly policies: PolicyStore,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly sources: FindingSources,
  ) {}

  /** Reads the log of each table that a policy reaches, so that a schema changed by an engine shows at once. */
  async list(caller: Caller, on?: Target, { policiesOnly = false } = {}): Promise<Finding[]> {
    const sources = policiesOnly ? [] : this.sources.registered;
    const unreadable = await this.prepare(caller, on, sources);
    return this.inScope(caller, on, async (subject, scope) => {
      const current = await this.survey(subject, scope);
      const found = current.tables.flatMap((table) => [
        ...(unreadable.has(table.securable.id)
          ? [
              finding(
                'TABLE_UNREADABLE',
                table.securable,
                [],
                `The log of ${table.securable.fullName} cannot be read, so its policies were checked against its last known schema.`,
              ),
            ]
          : []),
        ...policyFindingsOn(table),
      ]);
      for (const policy of current.policies) {
        if (!current.matched.has(policy.id))
          found.push(
            finding(
              'POLICY_MATCHES_NOTHING',
              policy.on,
              [policy],
              `${sentence(policyLabelOf(policy))} matches nothing.`,
            ),
          );
        for (const group of await this.unknownGroups(policy)) {
          found.push(
            finding(
              'UNKNOWN_GROUP',
              policy.on,
              [policy],
              `${sentence(policyLabelOf(policy))} names the group ${group}, which does not exist or was dropped.`,
            ),
          );
        }
      }
      for (const { find } of sources) found.push(...(await find(subject, scope)));
      return found;
    });
  }

  private inScope<T>(caller: Caller, on: Target | undefined, work: InScope<T>): Promise<T> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const access = on && on.kind !== 'METASTORE' ? await this.authorizer.manage(subject, on) : undefined;
      return work(subject, access?.securable);
    });
  }

  /** Reads each log once, and runs the preparations. Resolves to the ids of the tables whose log cannot be read. */
  private async prepare(
    caller: Caller,
    on: Target | undefined,
    sources: readonly FindingSource[],
  ): Promise<Set<string>> {
    const { subject, scope, tables } = await this.inScope(caller, on, async (subject, scope) => {
      const { tables: reached } = await this.survey(subject, scope);
      const mappingIds = new Set(reached.flatMap((table) => [...table.mappingLocations.keys()]));
      const lists = [await this.tables.byIds([...mappingIds]), reached];
      for (const { tablesToRefresh } of sources)
        if (tablesToRefresh) lists.push(await tablesToRefresh(subject, scope));
      return { subject, scope, tables: new Map(lists.flat().map((table) => [table.securable.id, table])) };
    });
    const unreadable = await this.refresh([...tables.values()]);
    for (const { prepare } of sources) await prepare?.(subject, scope);
    return unreadable;
  }

  /** The managed policies within the scope, the managed tables that any policy reaches, and which policies match. */
  private async survey(
    subject: Subject,
    scope: Securable | undefined,
  ): Promise<{ policies: Policy[]; tables: RegisteredTable[]; matched: Set<string> }> {
    const all = scope ? await this.policies.around(scope) : await this.everyPolicy();
    const ids = new Set<string>();
    for (const policy of all) {
      const within = scope && isUnder(scope, policy.on.id) ? scope : policy.on;
      for (const id of await this.tables.idsUnder(within, policy.withTags[0]?.key)) ids.add(id);
    }
    const matched = new Set<string>();
    const reached: RegisteredTable[] = [];
    for await (const table of this.tables.inBatches([...ids])) {
      const applying = table.policies.filter((policy) => policyApplies(policy, table));
      for (const { id } of applying) matched.add(id);
      if (applying.length > 0) reached.push(table);
    }
    const inScope = all.filter((policy) => !scope || isUnder(policy.on, scope.id));
    return {
      policies: await this.managed(subject, inScope, (policy) => policy.on),
      tables: await this.managed(subject, reached, (table) => table.securable),
      matched,
    };
  }

  private async everyPolicy(): Promise<Policy[]> {
    const ids = await this.database.distinct(PolicyEntity, 'securableId');
    return this.policies.attachedTo(await this.securables.byIds(ids));
  }

  private async managed<T>(subject: Subject, items: T[], securableOf: (item: T) => Securable): Promise<T[]> {
    const accesses = await this.authorizer.accessToEach(subject, items.map(securableOf));
    return items
      .filter((_, index) => accesses[index]?.manages)
      .sort((a, b) => securableOf(a).fullName.localeCompare(securableOf(b).fullName));
  }

  private async refresh(tables: readonly RegisteredTable[]): Promise<Set<string>> {
    const unreadable = new Set<string>();
    const queue = tables.values();
    const work = async (): Promise<void> => {
      for (const table of queue) {
        await this.mirror.latest(table).catch((error: unknown) => {
          if (!isAboutFiles(error)) throw error;
          unreadable.add(table.securable.id);
        });
      }
    };
    await Promise.all(Array.from({ length: LOGS_AT_ONCE }, work));
    return unreadable;
  }

  private async unknownGroups(policy: Policy): Promise<string[]> {
    const expression = expressionOf(policy);
    const bound = new Map(expression?.names.groups);
    const unknown: string[] = [];
    for (const name of expression ? groupsNamedIn(expression.syntax) : []) {
      const id = bound.get(name);
      const group =
        id === undefined ? await this.directory.find(name) : (await this.directory.byIds([id])).get(id);
      if (group?.kind !== 'GROUP') unknown.push(name);
    }
    return unknown;
  }
}
