import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import type { Caller } from '#lib/audit';
import { type ListedPolicy, PolicyDescriptions, tableNamed } from '#lib/catalog';
import { hasCode } from '#lib/errors';
import { pairs, text, texts } from '#lib/query';
import { formatName, MASKED_COLUMN, parseFunctionCall, type PolicyCall } from '#lib/sql';
import { type Columns, columnName, defineTable, mapped, type Source } from '../definition.js';
import { CatalogWalk, type Found, nameColumns, TABLE_LEVELS } from './catalog-walk.js';

interface Applied extends Found {
  readonly policy: ListedPolicy;
  /** Where the policy is what Databricks would have: one call of a function. */
  readonly call: PolicyCall | undefined;
}

const NAME = text(({ policy, call }: Applied) => (call ? formatName(call.name) : policy.name));
const ARGUMENTS = text(
  ({ call }: Applied) => call?.args.filter((arg) => arg !== MASKED_COLUMN).join(', ') || null,
);

const POLICY: Columns<Applied> = {
  policy_name: text(({ policy }) => policy.name),
  policy_object_type: text(({ policy }) => policy.on.kind),
  policy_object: text(({ policy }) => policy.on.fullName),
  definition: text(({ policy }) => policy.definition),
  with_tags: pairs(({ policy }) => policy.withTags.map(({ key, value }) => [key, value])),
  when_condition: text(({ policy }) => policy.when),
  match_columns: text(({ policy }) => policy.matchColumns),
  to_principals: texts(({ policy }) => policy.to),
  except_principals: texts(({ policy }) => policy.except),
};

/** What SHOW EFFECTIVE POLICIES says of each table. */
@Injectable()
export class PolicyTables {
  constructor(
    private readonly walk: CatalogWalk,
    private readonly descriptions: PolicyDescriptions,
  ) {}

  define(): Record<'row_filters' | 'column_masks', SystemTable> {
    const masks = mapped(this.applied('COLUMN MASK'), (_, batch) =>
      batch.flatMap((mask) => mask.policy.maskedColumns.map((column) => ({ ...mask, column }))),
    );
    return {
      row_filters: defineTable(this.applied('ROW FILTER'), {
        ...nameColumns(TABLE_LEVELS),
        filter_name: NAME,
        target_columns: ARGUMENTS,
        ...POLICY,
        role: text(({ policy }) => policy.role),
      }),
      column_masks: defineTable(masks, {
        ...nameColumns(TABLE_LEVELS),
        column_name: columnName(({ column }) => column),
        mask_name: NAME,
        using_columns: ARGUMENTS,
        ...POLICY,
      }),
    };
  }

  private applied(kind: ListedPolicy['kind']): Source<Applied> {
    const tables = this.walk.described(this.walk.source(['TABLE'], TABLE_LEVELS), (caller, table) =>
      this.policiesOn(caller, table),
    );
    return mapped(tables, (_, batch) =>
      batch.flatMap(({ name, info, policies }) =>
        policies
          .filter((policy) => policy.kind === kind)
          .map((policy) => ({ name, info, policy, call: parseFunctionCall(policy.definition) })),
      ),
    );
  }

  private async policiesOn(
    caller: Caller,
    { name, info }: Found,
  ): Promise<{ policies: ListedPolicy[] } | undefined> {
    if (!info.privileges.includes('MANAGE')) return undefined;
    try {
      return { policies: await this.descriptions.effective(caller, tableNamed(name)) };
    } catch (error) {
      // A shallow clone's policies need MANAGE on its source too.
      if (hasCode(error, 'PERMISSION_DENIED')) return undefined;
      throw error;
    }
  }
}
