import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { subqueriesOf } from '#lib/expr';
import { Directory } from '#lib/identity/internal';
import {
  bindNewExpression,
  groupsNamedIn,
  MAX_LAST_COUNT,
  pathOf,
  tagKeysUsedBy,
  type ExpressionSetting,
  type Mask,
  type PolicyExpression,
  type TagCondition,
} from '#lib/policy';
import type { MaskSyntax, Name, OnExisting, Target, WrittenExpression } from '#lib/sql';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { denied, requireManage, requirePrivilege } from '../access/refusals.js';
import { storedComment, storedName, tableNamed } from '../namespace/target.js';
import { ColumnFinder } from '../tables/column-finder.js';
import { isRestricted } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { TagAdmission } from '../tags/tag-admission.js';
import type { StoredPolicy } from './policy-store.js';

interface PolicyCreation {
  readonly name: string;
  readonly on: Target;
  readonly onExisting?: OnExisting | undefined;
  readonly withTags?: readonly TagCondition[] | undefined;
  readonly except?: readonly string[] | undefined;
  readonly comment?: string | null | undefined;
}

export interface FilterCreation extends PolicyCreation {
  readonly expression: WrittenExpression;
  readonly restrictive?: boolean | undefined;
}

export interface MaskCreation extends PolicyCreation {
  readonly column?: Name | undefined;
  readonly mask: MaskSyntax;
}

/** The mapping table that a filter names. A short name is looked for beside what the filter is attached to. */
export function mappingTableOf({ syntax }: WrittenExpression, on: readonly string[]): Target | undefined {
  const name = subqueriesOf(syntax)[0]?.table;
  if (!name) return undefined;
  const isPath = name.length === 2 && name[1]?.includes('/');
  return tableNamed(isPath ? name : [...on.slice(0, Math.max(0, 3 - name.length)), ...name]);
}

/** Turns what a steward wrote into a policy, with its names bound to ids. It runs inside a change. */
@Injectable()
export class PolicyBuilder {
  constructor(
    private readonly directory: Directory,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly columns: ColumnFinder,
    private readonly tagAdmission: TagAdmission,
  ) {}

  async build(
    caller: Caller,
    access: StoredAccess,
    creation: FilterCreation | MaskCreation,
  ): Promise<StoredPolicy> {
    const withTags: TagCondition[] = [];
    for (const pair of creation.withTags ?? [])
      withTags.push(await this.tagAdmission.admit(caller, pair, 'match'));
    const exceptIds = new Set<string>();
    for (const name of creation.except ?? []) exceptIds.add((await this.directory.require(name)).id);
    const common = {
      id: randomUUID(),
      name: storedName(creation.name, 'policy'),
      on: access.securable,
      withTags,
      exceptIds: [...exceptIds],
      comment: storedComment(creation.comment),
      authorId: caller.principalId,
      createdBy: caller.principalName,
      createdAt: new Date(),
    };
    const policy: StoredPolicy =
      'mask' in creation
        ? {
            ...common,
            kind: 'COLUMN MASK',
            columnId: await this.columnIdOf(access, creation),
            mask: await this.maskOf(access, creation.mask),
          }
        : {
            ...common,
            kind: 'ROW FILTER',
            restrictive: creation.restrictive ?? false,
            expression: await this.bind(access, creation.expression, 'filter'),
          };
    for (const key of tagKeysUsedBy(policy))
      await this.tagAdmission.admit(caller, { key, value: null }, 'match');
    return policy;
  }

  private async columnIdOf(
    access: StoredAccess,
    { column, withTags = [] }: MaskCreation,
  ): Promise<string | undefined> {
    if (column && access.securable.kind === 'TABLE') return (await this.columns.idsOf(access, column))[0];
    if (!column && withTags.length > 0) return undefined;
    throw new WeirError('INVALID_ARGUMENT', 'A mask needs either a COLUMN of one table or WITH TAGS', {
      suggestion: 'On a schema or a catalog, tag the columns and add WITH TAGS (key).',
    });
  }

  private async maskOf(access: StoredAccess, mask: MaskSyntax): Promise<Mask> {
    if (mask.kind === 'HASH') requireManage(access.at('CATALOG'), "to use the catalog's hash key");
    if (
      mask.kind === 'LAST' &&
      !(Number.isInteger(mask.count) && mask.count >= 0 && mask.count <= MAX_LAST_COUNT)
    ) {
      throw new WeirError('INVALID_ARGUMENT', `LAST keeps from 0 to ${MAX_LAST_COUNT} characters`);
    }
    if (mask.kind === 'EXPRESSION')
      return { kind: mask.kind, expression: await this.bind(access, mask.expression, 'mask') };
    if (mask.kind === 'REDACT')
      return {
        kind: mask.kind,
        expression: mask.constant && (await this.bind(access, mask.constant, 'mask')),
      };
    return mask;
  }

  private async bind(
    access: StoredAccess,
    written: WrittenExpression,
    purpose: 'filter' | 'mask',
  ): Promise<PolicyExpression> {
    const { securable } = access;
    const groups = new Map<string, string>();
    for (const name of groupsNamedIn(written.syntax)) {
      const group = await this.directory.find(name);
      if (group?.kind === 'GROUP') groups.set(name, group.id);
    }
    const table = securable.kind === 'TABLE' ? await this.tables.get(securable) : undefined;
    const mappingTable = purpose === 'filter' ? await this.mappingTable(access, written) : undefined;
    return { ...written, names: bindNewExpression(written.syntax, purpose, { table, mappingTable, groups }) };
  }

  private async mappingTable(
    { subject, securable }: StoredAccess,
    written: WrittenExpression,
  ): Promise<ExpressionSetting['mappingTable']> {
    const target = mappingTableOf(
      written,
      pathOf(securable).map(({ name }) => name),
    );
    if (!target) return undefined;
    const access = await this.authorizer.see(subject, target);
    requirePrivilege(access, 'SELECT');
    const table = await this.tables.get(access.securable);
    if (isRestricted(subject, table)) {
      throw denied(
        access.securable,
        `A filter can use ${access.securable.fullName} as a mapping table only if its author reads it with no filter or mask`,
      );
    }
    if (table.sources.length > 0)
      throw new WeirError('NOT_SUPPORTED', 'A shallow clone cannot be a mapping table');
    return { id: access.securable.id, fields: table.shape.fields };
  }
}
