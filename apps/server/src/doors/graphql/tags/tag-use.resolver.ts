import { Args, Field, ObjectType, Parent, ResolveField } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import {
  TagUses,
  VanishedTags,
  type SecurableInfo,
  type TagAssignment as Assignment,
  type TagOnLostColumn,
  type TagRule as Rule,
} from '#lib/catalog';
import { parseName } from '#lib/sql';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { derived } from '../conventions/derived.js';
import { connectionOf, PageArgs, pageOf } from '../conventions/paging.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { Table, Tag } from '../namespace/securable.model.js';
import { SecurableRef } from '../namespace/target.js';

@ObjectType()
class TagAssignment {
  @Field(() => SecurableRef, { description: 'For a column, its table.' }) object!: SecurableRef;
  @Field(() => String, { nullable: true }) column!: string | null;
  @Field(() => String, { nullable: true }) value!: string | null;
  @Field(() => Boolean, { description: 'It came along lineage.' }) propagated!: boolean;
}

@ObjectType({ description: 'A policy or a retention floor that goes by a tag.' })
class TagRule {
  @Field(() => String, {
    description: 'ROW_FILTER, COLUMN_MASK or RETENTION_FLOOR.',
    ...derived<Rule>(({ kind }) => kind.replace(' ', '_')),
  })
  kind!: string;
  @Field(() => String) name!: string;
  @Field(() => SecurableRef) on!: SecurableRef;
}

@ObjectType()
class VanishedTag implements TagOnLostColumn {
  @Field(() => String) column!: string;
  @Field(() => String) key!: string;
  @Field(() => String, { nullable: true }) value!: string | null;
}

const TagAssignmentConnection = connectionOf(TagAssignment, 'TagAssignment');
const TagRuleConnection = connectionOf(TagRule, 'TagRule');

@Resolves(() => Tag)
export class TagUseResolver {
  constructor(private readonly uses: TagUses) {}

  @ResolveField(() => TagAssignmentConnection, {
    description: 'The objects and columns that have it, without those that only inherit it.',
    complexity: COST.heavy,
  })
  assignments(
    @CurrentCaller() caller: Caller,
    @Parent() { name }: SecurableInfo,
    @Args() page: PageArgs,
  ): Promise<Page<Assignment>> {
    return this.uses.assignments(caller, name, page);
  }

  @ResolveField(() => TagRuleConnection, {
    description: 'The policies on what the caller manages, and the floors on what it sees.',
    complexity: COST.heavy,
  })
  async rules(
    @CurrentCaller() caller: Caller,
    @Parent() { name }: SecurableInfo,
    @Args() page: PageArgs,
  ): Promise<Page<Rule>> {
    const rules = await this.uses.rules(caller, name);
    return pageOf(rules, (rule) => [rule.on.fullName, rule.kind, rule.name].join('\0'), page);
  }
}

@Resolves(() => Table)
export class VanishedTagResolver {
  constructor(private readonly vanished: VanishedTags) {}

  @ResolveField(() => [VanishedTag], {
    description:
      'The tags of lost columns whose values may live on under another name. Empty without MANAGE.',
  })
  vanishedTags(
    @CurrentCaller() caller: Caller,
    @Parent() { fullName }: SecurableInfo,
  ): Promise<TagOnLostColumn[]> {
    return this.vanished.unresolved(caller, parseName(fullName));
  }
}
