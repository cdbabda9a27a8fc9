import { Args, Parent, Query, ResolveField } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Principals } from '#lib/identity';
import type { PrincipalKind } from '#lib/sql';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { batched } from '../conventions/batched.js';
import { ListingArgs, PageArgs, pageOf } from '../conventions/paging.js';
import { KeyValue, pairsOf } from '../conventions/pairs.js';
import { Resolves } from '../conventions/resolves.js';
import { Principal, PrincipalConnection, PrincipalKinds } from './principal.model.js';

const sortKeyOf = ({ name }: Principal): string => name.toLowerCase();

@Resolves(() => Principal)
export class PrincipalResolver {
  private readonly detailsOf = batched((caller, ids) => this.service.byIds(caller, ids));

  constructor(private readonly service: Principals) {}

  @Query(() => Principal, { description: 'The caller.' })
  me(@CurrentCaller() caller: Caller): Promise<Principal | undefined> {
    return this.detailsOf(caller, caller.principalId);
  }

  @Query(() => Principal, { nullable: true })
  principal(@CurrentCaller() caller: Caller, @Args('name') name: string): Promise<Principal> {
    return this.service.get(caller, { name });
  }

  @Query(() => PrincipalConnection)
  principals(
    @CurrentCaller() caller: Caller,
    @Args() { like, ...page }: ListingArgs,
    @Args('kind', { type: () => PrincipalKinds, nullable: true }) kind?: PrincipalKind,
  ): Promise<Page<Principal>> {
    return this.service.list(caller, { kind, like: like?.replaceAll('*', '%') }, page);
  }

  @ResolveField(() => [KeyValue], { nullable: true })
  async attributes(
    @CurrentCaller() caller: Caller,
    @Parent() { id }: Principal,
  ): Promise<KeyValue[] | undefined> {
    const attributes = (await this.detailsOf(caller, id))?.attributes;
    return attributes && pairsOf(attributes);
  }

  @ResolveField(() => PrincipalConnection, {
    nullable: true,
    description: 'Every group that holds it, directly or not.',
  })
  async groups(
    @CurrentCaller() caller: Caller,
    @Parent() { id }: Principal,
    @Args() page: PageArgs,
    @Args('onlyDirect', { type: () => Boolean, nullable: true }) onlyDirect?: boolean,
  ): Promise<Page<Principal> | undefined> {
    const groups = (await this.detailsOf(caller, id))?.[onlyDirect ? 'directGroups' : 'groups'];
    return groups && pageOf(groups, sortKeyOf, page);
  }

  @ResolveField(() => PrincipalConnection, {
    nullable: true,
    description: "A group's direct members. `everyone` lists none.",
  })
  async members(
    @CurrentCaller() caller: Caller,
    @Parent() { id }: Principal,
    @Args() page: PageArgs,
  ): Promise<Page<Principal> | undefined> {
    const members = (await this.detailsOf(caller, id))?.members;
    return members && pageOf(members, sortKeyOf, page);
  }
}
