import {
  Args,
  ArgsType,
  Field,
  Float,
  ID,
  Mutation,
  ObjectType,
  Parent,
  Query,
  ResolveField,
} from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import type { SecurableInfo } from '#lib/catalog';
import { Floors, LegalHolds, type LegalHold as Hold, type RetentionFloor as Floor } from '#lib/retention';
import type { OnExisting } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { derived } from '../conventions/derived.js';
import { ChangePayload, type Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { DateTimeScalar } from '../conventions/scalars.js';
import { COST } from '../limits/cost.js';
import { Securable } from '../namespace/securable.model.js';
import { SecurableInput, SecurableKinds, targetFor, targetOf } from '../namespace/target.js';
import { OnExistingChoices } from '../policies/policy.args.js';
import { TagCondition, TagInput, tagPairOf } from '../tags/tag.model.js';

@ObjectType({ description: 'Stops all deletion of files and history.' })
class LegalHold {
  @Field(() => ID) id!: string;
  @Field(() => String) name!: string;
  @Field(() => SecurableKinds, derived<Hold>(({ on }) => on.kind)) onKind!: string;
  @Field(() => String, derived<Hold>(({ on }) => on.fullName)) onName!: string;
  @Field(() => String, { nullable: true }) comment?: string;
  @Field(() => String) createdBy!: string;
  @Field(() => DateTimeScalar) createdAt!: Date;
}

@ObjectType({ description: 'The least history that tables keep.' })
class RetentionFloor extends LegalHold {
  @Field(() => String) keep!: string;
  @Field(() => Float, derived<Floor>(({ millis }) => millis / 1000)) seconds!: number;
  @Field(() => [TagCondition]) withTags!: TagCondition[];
}

@ArgsType()
class AttachedArgs {
  @Field(() => String) name!: string;
  @Field(() => SecurableInput, { description: 'A table, a schema or a catalog.' }) on!: SecurableInput;
}

@ArgsType()
class HoldArgs extends AttachedArgs {
  @Field(() => String, { nullable: true }) comment?: string;
  @Field(() => OnExistingChoices, { defaultValue: 'fail' }) onExisting!: OnExisting;
}

@ArgsType()
class FloorArgs extends HoldArgs {
  @Field(() => String, { description: "Such as '365 days' or '7 years'." }) keep!: string;
  @Field(() => [TagInput], { defaultValue: [] }) withTags!: TagInput[];
}

@Resolves(() => Securable)
export class ProtectionResolver {
  constructor(
    private readonly holds: LegalHolds,
    private readonly floors: Floors,
  ) {}

  @Query(() => [LegalHold], {
    name: 'legalHolds',
    complexity: COST.database,
    description:
      'Those on what the caller manages. With `on`, those inside it, and with MANAGE those over it.',
  })
  holdsAround(
    @CurrentCaller() caller: Caller,
    @Args('on', { type: () => SecurableInput, nullable: true }) on?: SecurableInput,
  ): Promise<Hold[]> {
    return this.holds.list(caller, on && targetOf(on), { within: true });
  }

  @ResolveField(() => [LegalHold], {
    complexity: COST.database,
    description: 'Its own and inherited ones. Empty without MANAGE.',
  })
  async legalHolds(@CurrentCaller() caller: Caller, @Parent() on: SecurableInfo): Promise<Hold[]> {
    return this.holds.list(caller, targetFor(on));
  }

  @ResolveField(() => [RetentionFloor], {
    complexity: COST.database,
    description: 'Its own and inherited ones.',
  })
  async retentionFloors(@CurrentCaller() caller: Caller, @Parent() on: SecurableInfo): Promise<Floor[]> {
    return this.floors.list(caller, targetFor(on));
  }

  @Mutation(() => ChangePayload)
  async createLegalHold(@CurrentCaller() caller: Caller, @Args() args: HoldArgs): Promise<Outcome> {
    await this.holds.create(caller, { ...args, on: targetOf(args.on) });
    return {};
  }

  @Mutation(() => ChangePayload)
  async dropLegalHold(@CurrentCaller() caller: Caller, @Args() { name, on }: AttachedArgs): Promise<Outcome> {
    await this.holds.drop(caller, { name, on: targetOf(on) });
    return {};
  }

  @Mutation(() => ChangePayload)
  async createRetentionFloor(@CurrentCaller() caller: Caller, @Args() args: FloorArgs): Promise<Outcome> {
    await this.floors.create(caller, {
      ...args,
      on: targetOf(args.on),
      withTags: args.withTags.map(tagPairOf),
    });
    return {};
  }

  @Mutation(() => ChangePayload)
  async dropRetentionFloor(
    @CurrentCaller() caller: Caller,
    @Args() { name, on }: AttachedArgs,
  ): Promise<Outcome> {
    await this.floors.drop(caller, { name, on: targetOf(on) });
    return {};
  }
}
