import { Args, Field, ObjectType, Query } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Findings, type Finding as FindingInfo } from '#lib/catalog';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { derived } from '../conventions/derived.js';
import { connectionOf, PageArgs, pageOf } from '../conventions/paging.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { SecurableInput, SecurableRef, targetOf } from '../namespace/target.js';
import { PolicyRef } from './policy.model.js';

@ObjectType({
  description: 'A column that a table has lost. If an engine renamed it, `rebindColumn` mends that.',
})
class LostColumn {
  @Field(() => String) name!: string;
  @Field(() => String, { nullable: true, description: 'The one column that is newer, or has its name.' })
  likelyName!: string | undefined;
}

@ObjectType({ description: 'Why a policy does not bind.' })
class Unbound {
  @Field(() => String) reason!: string;
  @Field(() => LostColumn, { nullable: true }) lostColumn!: LostColumn | undefined;
}

@ObjectType({ description: 'Something that a steward should put right.' })
class Finding implements Omit<FindingInfo, 'faultyPolicies'> {
  @Field(() => String, { description: 'Such as POLICY_UNBOUND or MASK_CONFLICT. New kinds may appear.' })
  kind!: FindingInfo['kind'];
  @Field(() => SecurableRef) object!: SecurableRef;
  @Field(() => [String]) policies!: string[];
  @Field(() => [PolicyRef], {
    nullable: true,
    description: 'Those of `policies` that are themselves at fault.',
  })
  faultyPolicies?: PolicyRef[];
  @Field(() => Unbound, { nullable: true, description: 'For POLICY_UNBOUND.' }) unbound?: Unbound;
  @Field(() => String, { nullable: true }) column!: string | null;
  @Field(() => String) message!: string;
  @Field(() => String, {
    description: 'The message without any advice to run a statement or a command.',
    ...derived<FindingInfo>(({ problem, message }) => problem ?? message),
  })
  problem!: string;
}

const FindingConnection = connectionOf(Finding, 'Finding');

@Resolves(() => Finding)
export class FindingResolver {
  constructor(private readonly service: Findings) {}

  @Query(() => FindingConnection, {
    description: 'On one securable, or on all that the caller manages.',
    complexity: COST.sweep,
  })
  async findings(
    @CurrentCaller() caller: Caller,
    @Args() page: PageArgs,
    @Args('on', { type: () => SecurableInput, nullable: true }) on?: SecurableInput,
    @Args('policiesOnly', {
      type: () => Boolean,
      defaultValue: false,
      description: 'Only faults of filters and masks themselves, for which no files are listed.',
    })
    policiesOnly = false,
  ): Promise<Page<FindingInfo>> {
    const findings = await this.service.list(caller, on && targetOf(on), { policiesOnly });
    return pageOf(findings, ({ object, kind, message }) => [object.fullName, kind, message].join('\0'), page);
  }
}
