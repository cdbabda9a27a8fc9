import { Injectable } from '@nestjs/common';
import { Directory } from '#lib/identity/internal';
import {
  conditionTextsOf,
  describeMask,
  isAlternative,
  type Policy,
  type Securable,
  type TagCondition,
} from '#lib/policy';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { TableColumnEntity } from '../tables/table.entities.js';
import type { StoredPolicy } from './policy-store.js';

export interface PolicyInfo {
  readonly kind: Policy['kind'];
  readonly name: string;
  readonly on: Pick<Securable, 'kind' | 'fullName'>;
  /** How a filter joins the others: alternatives by OR, conditions by AND. Null for a mask. */
  readonly role: 'ALTERNATIVE' | 'CONDITION' | null;
  /** Today's name of the column that a mask is attached to. */
  readonly column: string | null;
  /** A filter's expression, or a mask such as LAST(4), as it was written. */
  readonly definition: string;
  readonly withTags: readonly TagCondition[];
  readonly when: string | null;
  readonly matchColumns: string | null;
  /** Null where it binds everybody. */
  readonly to: readonly string[] | null;
  readonly except: readonly string[];
  readonly comment: string | null;
  readonly createdBy: string;
  readonly createdAt: Date;
}

export function roleOf(policy: Policy): PolicyInfo['role'] {
  if (policy.kind === 'COLUMN MASK') return null;
  return isAlternative(policy) ? 'ALTERNATIVE' : 'CONDITION';
}

/** Gives a policy with names in place of ids, for listings and the audit trail. It checks no access. */
@Injectable()
export class PolicyDescriber {
  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
  ) {}

  async describe(policy: StoredPolicy): Promise<PolicyInfo> {
    const { kind, name, on, withTags, comment, createdBy, createdAt } = policy;
    const columnId = policy.kind === 'COLUMN MASK' ? policy.columnId : undefined;
    const column =
      columnId && (await this.database.repository(TableColumnEntity).findOneBy({ tableId: on.id, columnId }));
    const named = await this.directory.byIds([...(policy.toIds ?? []), ...policy.exceptIds]);
    const namesOf = (ids: readonly string[]): string[] => ids.flatMap((id) => named.get(id)?.name ?? []);
    return {
      kind,
      name,
      on: { kind: on.kind, fullName: on.fullName },
      role: roleOf(policy),
      column: column ? formatName(column.path) : null,
      definition: policy.kind === 'ROW FILTER' ? policy.expression.text : describeMask(policy.mask),
      withTags,
      ...conditionTextsOf(policy),
      to: policy.toIds ? namesOf(policy.toIds) : null,
      except: namesOf(policy.exceptIds),
      comment,
      createdBy,
      createdAt,
    };
  }
}
