import { Args, Field, ID, Mutation, ObjectType, Query } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { keyOfOwned, Ownership, type Owned, type OwnedObject as OwnedInfo } from '#lib/catalog';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { connectionOf, PageArgs, pageOf } from '../conventions/paging.js';
import { ChangePayload } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';

@ObjectType({ description: 'Something that a principal owns.' })
class OwnedObject implements OwnedInfo {
  @Field(() => String, {
    description: "A securable's kind as in SQL, DROPPED TABLE, SYNC SCHEDULE or ERASURE.",
  })
  kind!: OwnedInfo['kind'];
  @Field(() => ID) id!: string;
  @Field(() => String, { description: 'Its full name, or that of what a schedule or an erasure works on.' })
  name!: string;
}

@ObjectType()
class ReassignmentPayload extends ChangePayload {
  @Field(() => [OwnedObject], { description: 'What has moved.' }) objects!: OwnedObject[];
}

const OwnedObjectConnection = connectionOf(OwnedObject, 'OwnedObject');

@Resolves(() => OwnedObject)
export class OwnershipResolver {
  constructor(private readonly service: Ownership) {}

  @Query(() => OwnedObjectConnection, {
    description: 'What a principal owns, as far as the caller may see. Only an admin sees all.',
    complexity: COST.sweep,
  })
  async ownedObjects(
    @CurrentCaller() caller: Caller,
    @Args('owner') owner: string,
    @Args() page: PageArgs,
  ): Promise<Page<OwnedInfo>> {
    return pageOf((await this.service.list(caller, owner)).objects, keyOfOwned, page);
  }

  @Mutation(() => ReassignmentPayload, {
    description: 'Gives another owner to all that a principal owns and the caller manages.',
    complexity: COST.sweep,
  })
  reassignOwned(
    @CurrentCaller() caller: Caller,
    @Args('owner') owner: string,
    @Args('to') to: string,
  ): Promise<Owned> {
    return this.service.reassign(caller, owner, to);
  }
}
