import { Args, ArgsType, Field, Query } from '@nestjs/graphql';
import type { AuditEntry as Entry, Caller, Verification } from '#lib/audit';
import { AuditReview } from '#lib/catalog';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { PageArgs } from '../conventions/paging.js';
import { Resolves } from '../conventions/resolves.js';
import { DateTimeScalar } from '../conventions/scalars.js';
import { COST } from '../limits/cost.js';
import { SecurableInput, targetOf } from '../namespace/target.js';
import { TagInput } from '../tags/tag.model.js';
import { AuditEntry, AuditEntryConnection, AuditVerification, ServedAs } from './audit.model.js';

@ArgsType()
class AuditArgs extends PageArgs {
  @Field(() => SecurableInput, { nullable: true }) on?: SecurableInput;
  @Field(() => String, { nullable: true }) principal?: string;
  @Field(() => String, { nullable: true }) action?: string;
  @Field(() => TagInput, {
    nullable: true,
    description: 'On the table or on a column that was read, at the time.',
  })
  tag?: TagInput;
  @Field(() => ServedAs, {
    nullable: true,
    description: 'Of any column, or with `tag` of one under that tag.',
  })
  served?: keyof typeof ServedAs;
  @Field(() => DateTimeScalar, { nullable: true, description: 'Inclusive.' }) since?: Date;
  @Field(() => DateTimeScalar, { nullable: true, description: 'Exclusive.' }) until?: Date;
}

@Resolves(() => AuditEntry)
export class AuditResolver {
  constructor(private readonly review: AuditReview) {}

  @Query(() => AuditEntryConnection, {
    description:
      'Newest first. Needs READ AUDIT on `on`, which stands for its contents too. Without it: all that the caller may audit.',
  })
  audit(
    @CurrentCaller() caller: Caller,
    @Args() { first, after, on, ...filter }: AuditArgs,
  ): Promise<Page<Entry>> {
    return this.review.query(caller, { ...filter, on: on && targetOf(on) }, { first, after });
  }

  @Query(() => String, {
    description: 'The head of the hash chain, to keep elsewhere for `verifyAudit`.',
    complexity: COST.heavy,
  })
  auditHead(@CurrentCaller() caller: Caller): Promise<string> {
    return this.review.head(caller);
  }

  @Query(() => AuditVerification, {
    description: 'Given an earlier head, it also finds a removed tail.',
    complexity: COST.sweep,
  })
  verifyAudit(
    @CurrentCaller() caller: Caller,
    @Args('head', { type: () => String, nullable: true }) head?: string,
  ): Promise<Verification> {
    return this.review.verify(caller, head);
  }
}
