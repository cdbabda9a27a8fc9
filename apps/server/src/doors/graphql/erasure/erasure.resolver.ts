import { Args, ArgsType, Field, ID, Mutation, Query } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import type { Matching } from '#lib/core';
import { Erasures, type Erasure } from '#lib/erasure';
import { WeirError } from '#lib/errors';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { connectionOf, PageArgs } from '../conventions/paging.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { SecurableInput, targetOf } from '../namespace/target.js';
import { ErasureModel, ErasurePayload, Matchings } from './erasure.model.js';

const ErasureConnection = connectionOf(ErasureModel, 'Erasure');
const ERASURE_ID = { type: () => ID };

@ArgsType()
class EraseArgs {
  @Field(() => [String]) values!: string[];
  @Field(() => String) tag!: string;
  @Field(() => String, { nullable: true }) tagValue?: string;
  @Field(() => String, {
    nullable: true,
    description: "The tag of the columns with the subject's keys, whose rows go too.",
  })
  followTag?: string;
  @Field(() => String, { nullable: true }) followTagValue?: string;
  @Field(() => SecurableInput, { description: 'A catalog, a schema or a table.' }) in!: SecurableInput;
  @Field(() => Matchings, {
    nullable: true,
    description: 'Without it, only e-mail addresses and UUIDs ignore case.',
  })
  matching?: Matching;
  @Field(() => Boolean, { nullable: true }) dryRun?: boolean;
  @Field(() => Boolean, { nullable: true }) async?: boolean;
}

@Resolves(() => ErasureModel)
export class ErasureResolver {
  constructor(private readonly service: Erasures) {}

  @Query(() => ErasureModel, { nullable: true })
  erasure(@CurrentCaller() caller: Caller, @Args('id', ERASURE_ID) id: string): Promise<Erasure> {
    return this.service.get(caller, id);
  }

  @Query(() => ErasureConnection, {
    description:
      "Newest first: the caller's own, and those whose scope it manages. With a value, those that named it.",
  })
  erasures(
    @CurrentCaller() caller: Caller,
    @Args() page: PageArgs,
    @Args('value', { type: () => String, nullable: true }) value?: string,
  ): Promise<Page<Erasure>> {
    return this.service.list(caller, value, page);
  }

  @Mutation(() => ErasurePayload, {
    description:
      'Deletes the rows in which a tagged column has one of the values, and every file that holds them.',
    complexity: COST.heavy,
  })
  erase(@CurrentCaller() caller: Caller, @Args() args: EraseArgs): Promise<Erasure> {
    const tag = { key: args.tag, value: args.tagValue ?? null };
    const { followTag: key, followTagValue: value = null } = args;
    if (key === undefined && value !== null)
      throw new WeirError('INVALID_ARGUMENT', 'followTagValue needs followTag');
    const follow = key === undefined ? undefined : { key, value };
    return this.service.erase(caller, { ...args, tag, follow, in: targetOf(args.in) });
  }

  @Mutation(() => ErasurePayload, {
    description: "Runs a pending erasure now, with the caller's privileges.",
    complexity: COST.heavy,
  })
  resumeErasure(
    @CurrentCaller() caller: Caller,
    @Args('id', ERASURE_ID) id: string,
    @Args('matching', { type: () => Matchings, nullable: true }) matching?: Matching,
  ): Promise<Erasure> {
    return this.service.resume(caller, id, matching);
  }

  @Mutation(() => ErasurePayload, { description: 'Ends a pending erasure, and forgets its values.' })
  cancelErasure(@CurrentCaller() caller: Caller, @Args('id', ERASURE_ID) id: string): Promise<Erasure> {
    return this.service.cancel(caller, id);
  }
}
