import { Args, Field, ID, Mutation, ObjectType, Query, registerEnumType } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { AccessRequests, type AccessRequest as Request, type RequestState } from '#lib/stewardship';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { connectionOf, PageArgs } from '../conventions/paging.js';
import { payloadOf, type Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { DateTimeScalar } from '../conventions/scalars.js';
import { MissingPrivilege } from '../grants/missing.model.js';
import { SecurableInput, SecurableRef, targetOf } from '../namespace/target.js';

const States = {
  PENDING: 'PENDING',
  APPROVED: 'APPROVED',
  DECLINED: 'DECLINED',
  WITHDRAWN: 'WITHDRAWN',
  LAPSED: 'LAPSED',
  INCOMPLETE: 'INCOMPLETE',
  REVOKED: 'REVOKED',
} as const satisfies Record<RequestState, RequestState>;
registerEnumType(States, {
  name: 'AccessRequestState',
  valuesMap: {
    INCOMPLETE: { description: 'Approved, but the requester lacks what `missing` lists.' },
    REVOKED: { description: 'Its grants were revoked before their end.' },
  },
});

@ObjectType({ description: "A principal's wish for an object's data, and the answer." })
class AccessRequest implements Omit<Request, 'securableId' | 'requesterId'> {
  @Field(() => ID) id!: string;
  @Field(() => SecurableRef) on!: SecurableRef;
  @Field(() => [String]) privileges!: string[];
  @Field(() => String) requester!: string;
  @Field(() => String) reason!: string;
  @Field(() => States) state!: RequestState;
  @Field(() => DateTimeScalar) createdAt!: Date;
  @Field(() => String, { nullable: true }) decidedBy!: string | null;
  @Field(() => DateTimeScalar, { nullable: true }) decidedAt!: Date | null;
  @Field(() => String, { nullable: true }) note!: string | null;
  @Field(() => DateTimeScalar, { nullable: true, description: 'When the grant lapses.' }) until!: Date | null;
  @Field(() => Boolean, { description: 'It is pending, and the caller manages the object.' })
  mayDecide!: boolean;
  @Field(() => [MissingPrivilege], { description: 'Empty unless it is INCOMPLETE.' })
  missing!: MissingPrivilege[];
}

const Connection = connectionOf(AccessRequest, 'AccessRequest');
const Payload = payloadOf(AccessRequest, 'AccessRequest');
const REQUEST_ID = { type: () => ID };
const NOTE = { type: () => String, nullable: true };

@Resolves(() => AccessRequest)
export class AccessRequestResolver {
  constructor(private readonly requests: AccessRequests) {}

  @Query(() => Connection, {
    description: "Newest first: the caller's own, and those on objects that it manages.",
  })
  accessRequests(
    @CurrentCaller() caller: Caller,
    @Args() page: PageArgs,
    @Args('state', { type: () => States, nullable: true }) state?: RequestState,
    @Args('on', { type: () => SecurableInput, nullable: true }) on?: SecurableInput,
  ): Promise<Page<Request>> {
    return this.requests.list(caller, { state, on: on && targetOf(on) }, page);
  }

  @Mutation(() => Payload)
  async requestAccess(
    @CurrentCaller() caller: Caller,
    @Args('on') on: SecurableInput,
    @Args('reason') reason: string,
    @Args('privileges', { type: () => [String], nullable: true, description: 'By default, to read.' })
    privileges?: string[],
  ): Promise<Outcome<Request>> {
    return this.outcome(caller, await this.requests.ask(caller, targetOf(on), reason, privileges));
  }

  @Mutation(() => Payload, {
    description:
      'Also grants USE on those containers that the caller manages. For an INCOMPLETE request, it grants what is missing, until the same end.',
  })
  async approveAccessRequest(
    @CurrentCaller() caller: Caller,
    @Args('id', REQUEST_ID) id: string,
    @Args('until', { type: () => DateTimeScalar, nullable: true }) until?: Date,
    @Args('note', NOTE) note?: string,
  ): Promise<Outcome<Request>> {
    return this.outcome(caller, id, await this.requests.approve(caller, id, { until, note }));
  }

  @Mutation(() => Payload)
  async declineAccessRequest(
    @CurrentCaller() caller: Caller,
    @Args('id', REQUEST_ID) id: string,
    @Args('note', NOTE) note?: string,
  ): Promise<Outcome<Request>> {
    await this.requests.decline(caller, id, note);
    return this.outcome(caller, id);
  }

  @Mutation(() => Payload)
  async withdrawAccessRequest(
    @CurrentCaller() caller: Caller,
    @Args('id', REQUEST_ID) id: string,
  ): Promise<Outcome<Request>> {
    await this.requests.withdraw(caller, id);
    return this.outcome(caller, id);
  }

  private outcome(caller: Caller, id: string, warnings: string[] = []): Outcome<Request> {
    return { warnings, load: () => this.requests.get(caller, id) };
  }
}
