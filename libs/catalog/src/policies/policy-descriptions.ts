import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Gatekeeper } from '#lib/identity';
import { maskedColumns, pathOf, policyApplies, type Mask, type Policy } from '#lib/policy';
import { formatName, type Target } from '#lib/sql';
import { Authorizer } from '../access/authorizer.js';
import { denied } from '../access/refusals.js';
import type { StoredSecurable } from '../namespace/securable-store.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { required } from './policies.js';
import { PolicyDescriber, type PolicyInfo } from './policy-describer.js';
import { versionOf } from './policy-edit.js';
import { PolicyStore, type StoredPolicy } from './policy-store.js';

interface MaskParts {
  readonly kind: Mask['kind'];
  readonly count: number | null;
  readonly expression: string | null;
  /** The expression's value, where it is a string constant. */
  readonly text: string | null;
}

export interface ListedPolicy extends PolicyInfo {
  /** For an edit to name. */
  readonly version: string;
  readonly restrictive: boolean;
  readonly propagated: boolean;
  readonly mask: MaskParts | null;
  /** In a listing for a table, the columns of it that a mask covers. */
  readonly maskedColumns: readonly string[];
}

@Injectable()
export class PolicyDescriptions {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly describer: PolicyDescriber,
    private readonly authorizer: Authorizer,
    private readonly store: PolicyStore,
    private readonly tables: TableStore,
  ) {}

  /** Those attached to the target and to its containers, outermost first. It needs MANAGE. */
  list(caller: Caller, on: Target, kind?: Policy['kind']): Promise<ListedPolicy[]> {
    return this.gatekeeper.read(caller, 'SHOW POLICIES', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, on);
      const path = pathOf(securable);
      const policies = (await this.store.attachedTo(path)).filter(
        (policy) => kind === undefined || policy.kind === kind,
      );
      return this.described(
        securable,
        policies.sort((a, b) => path.indexOf(a.on) - path.indexOf(b.on)),
      );
    });
  }

  /** As `list`. For a table, only those that its tags bring it under, and those of a shallow clone's sources too. */
  effective(caller: Caller, on: Target): Promise<ListedPolicy[]> {
    if (on.kind !== 'TABLE') return this.list(caller, on);
    return this.gatekeeper.read(caller, 'SHOW POLICIES', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, on);
      const table = await this.tables.get(securable);
      const found = new Map<string, StoredPolicy>();
      for (const governed of [table, ...table.sources]) {
        const attached = await this.store.attachedTo(pathOf(governed.securable));
        const more = attached.filter((policy) => !found.has(policy.id) && policyApplies(policy, governed));
        if (more.length > 0 && !(await this.authorizer.accessTo(subject, governed.securable)).manages)
          throw denied(
            securable,
            `${securable.fullName} is a shallow clone, and listing its source's policies needs MANAGE there`,
          );
        for (const policy of more) found.set(policy.id, policy);
      }
      return this.described(
        securable,
        [...found.values()].sort((a, b) => pathOf(a.on).length - pathOf(b.on).length),
      );
    });
  }

  /** Those of that name on the target itself: a filter, a mask, or one of each. It needs MANAGE. */
  get(caller: Caller, name: string, on: Target): Promise<ListedPolicy[]> {
    return this.gatekeeper.read(caller, 'SHOW POLICIES', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, on);
      const attached = await this.store.attachedTo([securable]);
      const named = attached.filter((policy) => policy.name === name.toLowerCase());
      return this.described(securable, named.length > 0 ? named : [required(attached, { name }, securable)]);
    });
  }

  private async described(
    about: StoredSecurable,
    policies: readonly StoredPolicy[],
  ): Promise<ListedPolicy[]> {
    const described: ListedPolicy[] = [];
    const table = about.kind === 'TABLE' ? await this.tables.get(about) : undefined;
    for (const policy of policies) {
      const masked = table ? columnsMaskedIn(table, policy) : [];
      const info = await this.describer.describe(policy);
      described.push({
        ...info,
        version: versionOf(policy, info),
        restrictive: policy.kind === 'ROW FILTER' && policy.restrictive,
        propagated: Boolean(policy.sourceId),
        mask: policy.kind === 'COLUMN MASK' ? partsOf(policy.mask) : null,
        maskedColumns: masked,
      });
    }
    return described;
  }
}

function partsOf(mask: Mask): MaskParts {
  const expression = 'expression' in mask ? mask.expression : undefined;
  const syntax = expression?.syntax;
  return {
    kind: mask.kind,
    count: mask.kind === 'LAST' ? mask.count : null,
    expression: expression?.text ?? null,
    text: syntax?.kind === 'literal' && syntax.type.kind === 'string' ? String(syntax.value) : null,
  };
}

function columnsMaskedIn(table: RegisteredTable, policy: StoredPolicy): string[] {
  if (policy.kind === 'ROW FILTER') return [];
  const ids = [table, ...table.sources]
    .filter(({ policies }) => policies.some(({ id }) => id === policy.id))
    .flatMap((governed) => maskedColumns(policy, governed).map(({ id }) => id));
  return table.columns
    .filter(({ id, dropped }) => !dropped && ids.includes(id))
    .map(({ path }) => formatName(path));
}
