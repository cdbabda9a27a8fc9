import { Args, Field, Mutation, ObjectType, Parent, Query, ResolveField } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import {
  Browser,
  Functions,
  type FunctionInfo,
  type FunctionUser as User,
  type SecurableInfo,
} from '#lib/catalog';
import { parseName } from '#lib/sql';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { connectionOf, ListingArgs } from '../conventions/paging.js';
import { payloadOf, type Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { CreateFunctionArgs, definitionOf } from './function.args.js';
import { Schema, SqlFunction } from './securable.model.js';
import { creationOf, FULL_NAME, targetOf } from './target.js';

@ObjectType()
class FunctionParameter {
  @Field(() => String) name!: string;
  @Field(() => String) type!: string;
  @Field(() => String, { nullable: true, description: 'A SQL expression.' }) default?: string;
  @Field(() => String, { nullable: true }) comment?: string;
}

@ObjectType()
class FunctionDefinition {
  @Field(() => [FunctionParameter]) parameters!: FunctionParameter[];
  @Field(() => String) returns!: string;
  @Field(() => String, { nullable: true, description: 'Null for a caller who may only browse.' })
  body?: string;
  @Field(() => Boolean, { description: 'It has a mapping table.' }) readsTable!: boolean;
}

@ObjectType()
class FunctionUser {
  @Field(() => String, { description: 'FUNCTION, VIEW, ROW FILTER or COLUMN MASK.' }) kind!: string;
  @Field(() => String, { nullable: true, description: 'Null for what is hidden from the caller.' })
  name?: string;
  @Field(() => String, { nullable: true, description: 'What a policy is attached to.' }) on?: string;
}

const FunctionConnection = connectionOf(SqlFunction, 'Function');
const FunctionPayload = payloadOf(SqlFunction, 'Function');

@Resolves(() => SqlFunction)
export class FunctionResolver {
  constructor(
    private readonly browser: Browser,
    private readonly functions: Functions,
  ) {}

  @Query(() => SqlFunction, { nullable: true })
  function(@CurrentCaller() caller: Caller, @Args('name', FULL_NAME) name: string): Promise<SecurableInfo> {
    return this.browser.get(caller, targetOf({ kind: 'FUNCTION', name }));
  }

  @ResolveField(() => FunctionDefinition, { complexity: COST.database })
  definition(@CurrentCaller() caller: Caller, @Parent() { fullName }: SecurableInfo): Promise<FunctionInfo> {
    return this.functions.describe(caller, parseName(fullName));
  }

  @ResolveField(() => [FunctionUser], {
    description: 'What calls it, directly or through other functions.',
    complexity: COST.database,
  })
  usedBy(@CurrentCaller() caller: Caller, @Parent() { fullName }: SecurableInfo): Promise<User[]> {
    return this.functions.usersOf(caller, parseName(fullName));
  }

  @Mutation(() => FunctionPayload)
  async createFunction(
    @CurrentCaller() caller: Caller,
    @Args() args: CreateFunctionArgs,
  ): Promise<Outcome<SecurableInfo>> {
    const creation = creationOf(args);
    const warnings = await this.functions.create(caller, {
      ...creation,
      onExisting: args.orReplace ? 'replace' : creation.onExisting,
      replacedBody: args.replacedBody,
      ...definitionOf(args),
    });
    return { warnings, load: () => this.function(caller, args.name) };
  }
}

@Resolves(() => Schema)
export class SchemaFunctionsResolver {
  constructor(private readonly browser: Browser) {}

  @ResolveField(() => FunctionConnection)
  functions(
    @CurrentCaller() caller: Caller,
    @Parent() { fullName }: SecurableInfo,
    @Args() { like, ...page }: ListingArgs,
  ): Promise<Page<SecurableInfo>> {
    return this.browser.list(caller, { kind: 'FUNCTION', parent: parseName(fullName), like }, page);
  }
}
