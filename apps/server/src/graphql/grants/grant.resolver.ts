import {
  Args,
  ArgsType,
  Field,
  Mutation,
  ObjectType,
  Parent,
  registerEnumType,
  ResolveField,
} from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Browser, Grants, type GrantInfo, type SecurableInfo } from '#lib/catalog';
import { grantableOn } from '#lib/policy';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../http/authentication.js';
import { connectionOf, PageArgs } from '../conventions/paging.js';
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

@Resolves(() => Securable)
export class GrantResolver {
  constructor(
    private readonly browser: Browser,
    private readonly service: Grants,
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

  @ResolveField(() => [String], { description: 'Those that can be granted or denied on it.' })
  grantablePrivileges(@Parent() { kind }: SecurableInfo): string[] {
    return [...grantableOn(kind), 'ALL PRIVILEGES'];
  }

  @Mutation(() => SecurablePayload)
  grant(@CurrentCaller() caller: Caller, @Args() args: GrantArgs): Promise<Outcome<SecurableInfo>> {
    return this.change(caller, 'GRANT', args);
  }

  @Mutation(() => SecurablePayload, { description: 'A deny beats every grant.' })
  deny(@CurrentCaller() caller: Caller, @Args() args: GrantArgs): Promise<Outcome<SecurableInfo>> {
    return this.change(caller, 'DENY', args);
  }

  @Mutation(() => SecurablePayload, { description: 'Lifts a grant or a deny.' })
  revoke(@CurrentCaller() caller: Caller, @Args() args: GrantArgs): Promise<Outcome<SecurableInfo>> {
    return this.change(caller, 'REVOKE', args);
  }

  private async change(
    caller: Caller,
    change: 'GRANT' | 'DENY' | 'REVOKE',
    args: GrantArgs,
  ): Promise<Outcome<SecurableInfo>> {
    const on = targetOf(args.on);
    const warnings = await this.service.change(caller, { ...args, change, on });
    return { warnings, load: () => this.browser.get(caller, on) };
  }
}
