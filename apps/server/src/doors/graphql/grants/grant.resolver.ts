import {
  Args,
  ArgsType,
  Field,
  InputType,
  Mutation,
  ObjectType,
  Parent,
  Query,
  registerEnumType,
  ResolveField,
} from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import {
  Browser,
  Grants,
  Prerequisites,
  type GrantChange,
  type GrantInfo,
  type SecurableInfo,
} from '#lib/catalog';
import { grantableOn } from '#lib/policy';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { connectionOf, PageArgs, pageOf } from '../conventions/paging.js';
import type { Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { DateTimeScalar } from '../conventions/scalars.js';
import { Securable, SecurablePayload } from '../namespace/securable.model.js';
import { SecurableInput, SecurableRef, targetFor, targetOf } from '../namespace/target.js';

const GrantEffects = { ALLOW: 'ALLOW', DENY: 'DENY' } as const satisfies Record<GrantInfo['effect'], string>;
registerEnumType(GrantEffects, { name: 'GrantEffect' });

@ObjectType({ description: 'One privilege that is granted or denied to one principal.' })
class Grant implements GrantInfo {
  @Field(() => String) principal!: string;
  @Field(() => String) privilege!: GrantInfo['privilege'];
  @Field(() => GrantEffects) effect!: GrantInfo['effect'];
  @Field(() => SecurableRef, { description: 'Where it was made.' }) on!: SecurableRef;
  @Field(() => Boolean) inherited!: boolean;
  @Field(() => String) grantedBy!: string;
  @Field(() => DateTimeScalar) grantedAt!: Date;
  @Field(() => DateTimeScalar, { nullable: true, description: 'When it lapses.' }) expiresAt!: Date | null;
}

const GrantConnection = connectionOf(Grant, 'Grant');

@ArgsType()
class GrantArgs {
  @Field(() => [String], { description: 'As in SQL, such as USE CATALOG.' }) privileges!: string[];
  @Field(() => SecurableInput) on!: SecurableInput;
  @Field(() => [String]) principals!: string[];
}

export const WITH_USE = {
  nullable: true,
  description:
    'A grant also gives the USE CATALOG and USE SCHEMA that it needs, where the caller manages those.',
};

@ArgsType()
class GrantingArgs extends GrantArgs {
  @Field(() => Boolean, WITH_USE) withUse?: boolean;
}

@ArgsType()
@InputType({ description: 'One entry of `grants`.' })
export class GrantEntry {
  @Field(() => SecurableInput) on!: SecurableInput;
  @Field(() => String) principal!: string;
  @Field(() => String) privilege!: string;
  @Field(() => GrantEffects) effect!: GrantInfo['effect'];
}

export function removalOf({ on, principal, privilege, effect }: GrantEntry): GrantChange {
  return {
    change: 'REVOKE',
    on: targetOf(on),
    principals: [principal],
    privileges: [privilege],
    effect,
    exact: true,
  };
}

@Resolves(() => Securable)
export class GrantResolver {
  constructor(
    private readonly browser: Browser,
    private readonly service: Grants,
    private readonly prerequisites: Prerequisites,
  ) {}

  @ResolveField(() => GrantConnection, {
    description: 'A steward sees all. Anyone else sees those that reach themselves.',
  })
  grants(
    @CurrentCaller() caller: Caller,
    @Parent() securable: SecurableInfo,
    @Args() page: PageArgs,
    @Args('principal', { type: () => String, nullable: true }) principal?: string,
  ): Promise<Page<GrantInfo>> {
    return this.service.list(caller, targetFor(securable), { principal }, page);
  }

  @Query(() => GrantConnection, {
    description:
      'What is granted or denied to a principal and its groups on any object, as `grants` shows it.',
  })
  async grantsTo(
    @CurrentCaller() caller: Caller,
    @Args('principal') name: string,
    @Args() page: PageArgs,
  ): Promise<Page<GrantInfo>> {
    const keyOf = ({ on, principal, privilege, effect }: GrantInfo): string =>
      [on.fullName, on.kind, principal, privilege, effect].join('\x01');
    return pageOf(await this.service.listTo(caller, { name }), keyOf, page);
  }

  @ResolveField(() => [String], { description: 'Those that can be granted or denied on it.' })
  grantablePrivileges(@Parent() { kind }: SecurableInfo): string[] {
    return [...grantableOn(kind), 'ALL PRIVILEGES'];
  }

  @Mutation(() => SecurablePayload)
  async grant(
    @CurrentCaller() caller: Caller,
    @Args() { withUse, ...args }: GrantingArgs,
  ): Promise<Outcome<SecurableInfo>> {
    const change: GrantChange = { ...args, on: targetOf(args.on), change: 'GRANT' };
    if (!withUse) return this.change(caller, change);
    const warnings = await this.prerequisites.grantWithUse(caller, change);
    return { warnings, load: () => this.browser.get(caller, change.on) };
  }

  @Mutation(() => SecurablePayload, { description: 'A deny beats every grant.' })
  deny(@CurrentCaller() caller: Caller, @Args() args: GrantArgs): Promise<Outcome<SecurableInfo>> {
    return this.change(caller, { ...args, on: targetOf(args.on), change: 'DENY' });
  }

  @Mutation(() => SecurablePayload, {
    description:
      'Takes the grants and leaves the denies. Where it names no grant at all, it lifts the denies.',
  })
  revoke(@CurrentCaller() caller: Caller, @Args() args: GrantArgs): Promise<Outcome<SecurableInfo>> {
    return this.change(caller, { ...args, on: targetOf(args.on), change: 'REVOKE' });
  }

  @Mutation(() => SecurablePayload, { description: 'Lifts the denies and leaves the grants.' })
  revokeDeny(@CurrentCaller() caller: Caller, @Args() args: GrantArgs): Promise<Outcome<SecurableInfo>> {
    return this.change(caller, { ...args, on: targetOf(args.on), change: 'REVOKE', effect: 'DENY' });
  }

  @Mutation(() => SecurablePayload, { description: 'Removes one entry of `grants`, and never another.' })
  removeGrant(@CurrentCaller() caller: Caller, @Args() entry: GrantEntry): Promise<Outcome<SecurableInfo>> {
    return this.change(caller, removalOf(entry));
  }

  private async change(caller: Caller, change: GrantChange): Promise<Outcome<SecurableInfo>> {
    const warnings = await this.service.change(caller, change);
    return { warnings, load: () => this.browser.get(caller, change.on) };
  }
}
