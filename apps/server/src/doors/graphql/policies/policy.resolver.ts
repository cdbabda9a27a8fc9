import { Args, Mutation, Parent, ResolveField } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Browser, Policies, PolicyDescriptions, type PolicyInfo, type SecurableInfo } from '#lib/catalog';
import { parseName, type PolicyKind, type Target } from '#lib/sql';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { PageArgs, pageOf } from '../conventions/paging.js';
import type { Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { Securable, SecurablePayload } from '../namespace/securable.model.js';
import { targetFor, targetOf } from '../namespace/target.js';
import { tagPairOf } from '../tags/tag.model.js';
import {
  conditionOf,
  CreateColumnMaskArgs,
  CreateRowFilterArgs,
  maskOf,
  PolicyNameArgs,
  writtenOf,
} from './policy.args.js';
import { PolicyConnection, PolicyKinds } from './policy.model.js';

@Resolves(() => Securable)
export class PolicyResolver {
  constructor(
    private readonly browser: Browser,
    private readonly service: Policies,
    private readonly descriptions: PolicyDescriptions,
  ) {}

  @ResolveField(() => PolicyConnection, {
    nullable: true,
    description: 'Those attached to it and to its containers, outermost first. Needs MANAGE.',
  })
  async policies(
    @CurrentCaller() caller: Caller,
    @Parent() securable: SecurableInfo,
    @Args() page: PageArgs,
    @Args('kind', { type: () => PolicyKinds, nullable: true }) kind?: PolicyKind,
    @Args('effective', {
      type: () => Boolean,
      defaultValue: false,
      description: 'For a table, only those that apply to it.',
    })
    effective = false,
  ): Promise<Page<PolicyInfo>> {
    const on = targetFor(securable);
    const all = await (effective
      ? this.descriptions.effective(caller, on)
      : this.descriptions.list(caller, on));
    const policies = all.filter((policy) => policy.kind === (kind ?? policy.kind));
    return pageOf(policies, (policy) => [policy.on.fullName, policy.kind, policy.name].join('\0'), page);
  }

  @Mutation(() => SecurablePayload, { complexity: COST.heavy })
  async createRowFilter(
    @CurrentCaller() caller: Caller,
    @Args() args: CreateRowFilterArgs,
  ): Promise<Outcome<SecurableInfo>> {
    const on = targetOf(args.on);
    const filter = {
      ...args,
      on,
      withTags: args.withTags.map(tagPairOf),
      when: conditionOf(args.when, 'table'),
      expression: writtenOf(args.expression),
    };
    return this.outcome(caller, on, await this.service.create(caller, filter));
  }

  @Mutation(() => SecurablePayload, {
    description: 'Masks one column, or every column that has `withTags` and meets `matchColumns`.',
    complexity: COST.heavy,
  })
  async createColumnMask(
    @CurrentCaller() caller: Caller,
    @Args() args: CreateColumnMaskArgs,
  ): Promise<Outcome<SecurableInfo>> {
    const on = targetOf(args.on);
    const column = args.column === undefined ? undefined : parseName(args.column);
    const mask = {
      ...args,
      on,
      column,
      withTags: args.withTags.map(tagPairOf),
      when: conditionOf(args.when, 'table'),
      matchColumns: conditionOf(args.matchColumns, 'column'),
      mask: maskOf(args.mask),
    };
    return this.outcome(caller, on, await this.service.create(caller, mask));
  }

  @Mutation(() => SecurablePayload)
  async dropPolicy(
    @CurrentCaller() caller: Caller,
    @Args() args: PolicyNameArgs,
    @Args('ifExists', { defaultValue: false }) ifExists: boolean,
  ): Promise<Outcome<SecurableInfo>> {
    const on = targetOf(args.on);
    return this.outcome(caller, on, await this.service.drop(caller, { ...args, on }, { ifExists }));
  }

  @Mutation(() => SecurablePayload)
  async renamePolicy(
    @CurrentCaller() caller: Caller,
    @Args() args: PolicyNameArgs,
    @Args('to') to: string,
  ): Promise<Outcome<SecurableInfo>> {
    const on = targetOf(args.on);
    await this.service.rename(caller, { ...args, on }, to);
    return this.outcome(caller, on, []);
  }

  private outcome(caller: Caller, on: Target, warnings: string[]): Outcome<SecurableInfo> {
    return { warnings, load: () => this.browser.get(caller, on) };
  }
}
