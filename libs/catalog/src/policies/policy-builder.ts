import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { subqueriesOf, tagTestsIn, type TagPredicate } from '#lib/expr';
import { Directory } from '#lib/identity/internal';
import {
  bindNewExpression,
  MAX_LAST_COUNT,
  requireUnambiguous,
  tagKeysUsedBy,
  type Mask,
  type PolicyExpression,
  type TableShape,
  type TagCondition,
} from '#lib/policy';
import type { MaskSyntax, Name, OnExisting, Target, WrittenExpression } from '#lib/sql';
import type { StoredAccess } from '../access/authorizer.js';
import { requireManage } from '../access/refusals.js';
import { storedComment, storedName, targetOf } from '../namespace/target.js';
import { columnIdsIn } from '../tables/column-finder.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { TagAdmission } from '../tags/tag-admission.js';
import { ExpressionBinder, mappingTableNamed } from './expression-binder.js';
import type { PolicyEdit, Untouched } from './policy-edit.js';
import type { StoredPolicy } from './policy-store.js';

interface PolicyCreation {
  readonly name: string;
  readonly on: Target;
  readonly onExisting?: OnExisting | undefined;
  /** With it, `onExisting` does not count. */
  readonly edit?: PolicyEdit | undefined;
  readonly withTags?: readonly TagCondition[] | undefined;
  readonly when?: TagPredicate | null | undefined;
  readonly to?: readonly string[] | null | undefined;
  readonly except?: readonly string[] | undefined;
  readonly comment?: string | null | undefined;
}

export interface FilterCreation extends PolicyCreation {
  readonly expression: WrittenExpression;
  readonly restrictive?: boolean | undefined;
}

export interface MaskCreation extends PolicyCreation {
  readonly column?: Name | undefined;
  readonly matchColumns?: TagPredicate | null | undefined;
  readonly mask: MaskSyntax;
}

/** The mapping table that a filter names. A short name is looked for beside what the filter is attached to. */
export function mappingTableOf({ syntax }: WrittenExpression, on: readonly string[]): Target | undefined {
  const name = subqueriesOf(syntax)[0]?.table;
  return name && mappingTableNamed(name, on);
}

/** Turns what a steward wrote into a policy, with its names bound to ids. It runs inside a change. */
@Injectable()
export class PolicyBuilder {
  constructor(
    private readonly directory: Directory,
    private readonly binder: ExpressionBinder,
    private readonly tables: TableStore,
    private readonly tagAdmission: TagAdmission,
  ) {}

  async build(
    caller: Caller,
    access: StoredAccess,
    creation: FilterCreation | MaskCreation,
    shape?: TableShape,
    untouched: Untouched = {},
  ): Promise<StoredPolicy> {
    const stored = access.securable.kind === 'TABLE' ? await this.tables.get(access.securable) : undefined;
    const table = stored && shape ? { ...stored, shape } : stored;
    const withTags: TagCondition[] = [];
    for (const pair of creation.withTags ?? [])
      withTags.push(await this.tagAdmission.admit(caller, pair, 'match'));
    if (creation.to?.length === 0 && !untouched.toIds)
      throw new WeirError('INVALID_ARGUMENT', 'TO needs at least one principal', {
        suggestion: 'Leave it out to bind everybody.',
      });
    const common = {
      id: randomUUID(),
      name: storedName(creation.name, 'policy'),
      on: access.securable,
      withTags,
      when: creation.when,
      toIds: untouched.toIds ?? (creation.to && (await this.idsOf(creation.to, requireUnambiguous))),
      exceptIds: await this.idsOf(creation.except ?? []),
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
            columnId: untouched.columnId ?? this.columnIdOf(access, table, creation),
            matchColumns: creation.matchColumns,
            mask: await this.maskOf(access, table, creation.mask, untouched),
          }
        : {
            ...common,
            kind: 'ROW FILTER',
            restrictive: creation.restrictive ?? false,
            expression: await this.bind(access, table, creation.expression, 'filter', untouched),
          };
    for (const pair of [...tagTestsIn(policy.when), ...tagTestsIn(policy.matchColumns)])
      await this.tagAdmission.admit(caller, pair, 'match');
    for (const key of tagKeysUsedBy(policy))
      await this.tagAdmission.admit(caller, { key, value: null }, 'match');
    return policy;
  }

  private async idsOf(principals: readonly string[], check?: typeof requireUnambiguous): Promise<string[]> {
    const ids = new Set<string>();
    for (const name of principals) {
      const principal = await this.directory.require(name);
      check?.(principal);
      ids.add(principal.id);
    }
    return [...ids];
  }

  private columnIdOf(
    access: StoredAccess,
    table: RegisteredTable | undefined,
    { column, withTags = [], matchColumns }: MaskCreation,
  ): string | undefined {
    if (column && table) return columnIdsIn(access, table)(column)[0];
    if (!column && (withTags.length > 0 || matchColumns)) return undefined;
    throw new WeirError('INVALID_ARGUMENT', 'A mask needs either a COLUMN of one table or WITH TAGS', {
      suggestion: 'On a schema or a catalog, tag the columns and add WITH TAGS (key).',
    });
  }

  private async maskOf(
    access: StoredAccess,
    table: RegisteredTable | undefined,
    mask: MaskSyntax,
    untouched: Untouched,
  ): Promise<Mask> {
    if (mask.kind === 'HASH') requireManage(access.at('CATALOG'), "to use the catalog's hash key");
    if (
      mask.kind === 'LAST' &&
      !(Number.isInteger(mask.count) && mask.count >= 0 && mask.count <= MAX_LAST_COUNT)
    ) {
      throw new WeirError('INVALID_ARGUMENT', `LAST keeps from 0 to ${MAX_LAST_COUNT} characters`);
    }
    if (mask.kind === 'EXPRESSION')
      return {
        kind: mask.kind,
        expression: await this.bind(access, table, mask.expression, 'mask', untouched),
      };
    if (mask.kind === 'REDACT')
      return {
        kind: mask.kind,
        expression: mask.constant && (await this.bind(access, table, mask.constant, 'mask', untouched)),
      };
    return mask;
  }

  private async bind(
    access: StoredAccess,
    table: RegisteredTable | undefined,
    written: WrittenExpression,
    purpose: 'filter' | 'mask',
    { expression: stored }: Untouched,
  ): Promise<PolicyExpression> {
    const { subject, securable } = access;
    if (stored?.text === written.text) {
      // The editor needs the privileges on its functions and mapping table that an author needs.
      await this.binder.renew(subject, written.syntax, stored.names);
      return stored;
    }
    const { syntax, setting } = await this.binder.resolve(subject, written.syntax, targetOf(securable).name);
    return { text: written.text, syntax, names: bindNewExpression(syntax, purpose, { ...setting, table }) };
  }
}
