import { Field, Int, ObjectType, registerEnumType } from '@nestjs/graphql';
import { type ListedPolicy, type PolicyInfo } from '#lib/catalog';
import type { MaskSyntax, PolicyKind } from '#lib/sql';
import { connectionOf } from '../conventions/paging.js';
import { DateTimeScalar } from '../conventions/scalars.js';
import { SecurableRef } from '../namespace/target.js';
import { TagCondition } from '../tags/tag.model.js';

export const PolicyKinds = { ROW_FILTER: 'ROW FILTER', COLUMN_MASK: 'COLUMN MASK' } as const satisfies Record<
  string,
  PolicyKind
>;
registerEnumType(PolicyKinds, { name: 'PolicyKind' });

export const FilterRoles = { ALTERNATIVE: 'ALTERNATIVE', CONDITION: 'CONDITION' } as const;
registerEnumType(FilterRoles, {
  name: 'FilterRole',
  description: 'Alternatives are joined by OR, and conditions by AND.',
});

export const MaskKinds = {
  HIDE: 'HIDE',
  NULL: 'NULL',
  REDACT: 'REDACT',
  HASH: 'HASH',
  LAST: 'LAST',
  EXPRESSION: 'EXPRESSION',
} as const satisfies Record<MaskSyntax['kind'], string>;
registerEnumType(MaskKinds, { name: 'MaskKind' });

@ObjectType({ description: "A mask's definition, in parts." })
class PolicyMask {
  @Field(() => MaskKinds) kind!: MaskSyntax['kind'];
  @Field(() => Int, { nullable: true }) count!: number | null;
  @Field(() => String, { nullable: true }) expression!: string | null;
  @Field(() => String, {
    nullable: true,
    description: "The expression's value, where it is a string constant.",
  })
  text!: string | null;
}

@ObjectType()
export class PolicyRef {
  @Field(() => PolicyKinds) kind!: PolicyKind;
  @Field(() => String) name!: string;
  @Field(() => SecurableRef) on!: SecurableRef;
}

@ObjectType({ description: 'A row filter or a column mask.' })
export class Policy implements ListedPolicy {
  @Field(() => PolicyKinds) kind!: PolicyKind;
  @Field(() => String) name!: string;
  @Field(() => SecurableRef) on!: SecurableRef;
  @Field(() => FilterRoles, { nullable: true, description: 'Null for a mask.' }) role!: PolicyInfo['role'];
  @Field(() => String, { nullable: true, description: 'The column that a mask is attached to.' }) column!:
    string | null;
  @Field(() => String, { description: "A filter's expression, or a mask such as LAST(4)." })
  definition!: string;
  @Field(() => [String], { description: "Among a table's policies, the columns of it that a mask covers." })
  maskedColumns!: string[];
  @Field(() => String, { description: 'It differs after any change. An `edit` names it.' }) version!: string;
  @Field(() => Boolean, { description: 'The filter was declared RESTRICTIVE.' }) restrictive!: boolean;
  @Field(() => Boolean, { description: 'The mask follows one on another table, and is changed there.' })
  propagated!: boolean;
  @Field(() => PolicyMask, { nullable: true }) mask!: PolicyMask | null;
  @Field(() => [TagCondition]) withTags!: TagCondition[];
  @Field(() => String, { nullable: true }) when!: string | null;
  @Field(() => String, { nullable: true }) matchColumns!: string | null;
  @Field(() => [String], { nullable: true, description: 'Null where it binds everybody.' }) to!:
    string[] | null;
  @Field(() => [String]) except!: string[];
  @Field(() => String, { nullable: true }) comment!: string | null;
  @Field(() => String) createdBy!: string;
  @Field(() => DateTimeScalar) createdAt!: Date;
}

export const PolicyConnection = connectionOf(Policy, 'Policy');
