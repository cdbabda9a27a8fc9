import { Args, ArgsType, Field, Mutation, Parent, ResolveField } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import type { SecurableInfo } from '#lib/catalog';
import { Enforcement, RetentionPreviews, RetentionReports, type Cleanup } from '#lib/retention';
import { parseName } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { PageArgs } from '../conventions/paging.js';
import { KeyValue, mapOf } from '../conventions/pairs.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { Table } from '../namespace/securable.model.js';
import { FULL_NAME } from '../namespace/target.js';
import {
  RetentionOutlook,
  RetentionPayload,
  RetentionPreview,
  RetentionRunConnection,
  TableRetention,
} from './retention.model.js';

@ArgsType()
class RunArgs {
  @Field(() => String, FULL_NAME) name!: string;
  @Field(() => Boolean, { nullable: true }) dryRun?: boolean;
  @Field(() => Boolean, { nullable: true }) async?: boolean;
}

@ArgsType()
class VacuumArgs extends RunArgs {
  @Field(() => String, { nullable: true, description: "Such as '30 days'." }) retain?: string;
  @Field(() => Boolean, { nullable: true }) force?: boolean;
}

@ArgsType()
class PreviewArgs {
  @Field(() => [KeyValue], { defaultValue: [] }) set!: KeyValue[];
  @Field(() => [String], { defaultValue: [] }) unset!: string[];
}

@Resolves(() => Table)
export class RetentionResolver {
  constructor(
    private readonly reports: RetentionReports,
    private readonly previews: RetentionPreviews,
    private readonly enforcement: Enforcement,
  ) {}

  @ResolveField(() => TableRetention, { complexity: COST.database })
  retention(@CurrentCaller() caller: Caller, @Parent() { fullName }: SecurableInfo): Promise<object> {
    return this.reports.retention(caller, parseName(fullName));
  }

  @ResolveField(() => RetentionOutlook, {
    nullable: true,
    complexity: COST.heavy,
    description: "Lists the table's storage. Only for a steward or an unrestricted reader.",
  })
  retentionOutlook(@CurrentCaller() caller: Caller, @Parent() { fullName }: SecurableInfo): Promise<unknown> {
    return this.reports.outlook(caller, parseName(fullName));
  }

  @ResolveField(() => RetentionPreview, {
    complexity: COST.heavy,
    description:
      'For a `changeTableProperties` with these arguments, and changes nothing. Needs MODIFY and an unrestricted SELECT.',
  })
  retentionPreview(
    @CurrentCaller() caller: Caller,
    @Parent() { fullName }: SecurableInfo,
    @Args() { set, unset }: PreviewArgs,
  ): Promise<object> {
    return this.previews.of(caller, parseName(fullName), { set: mapOf(set), unset });
  }

  @ResolveField(() => RetentionRunConnection, { description: 'Newest first. Empty without MANAGE.' })
  retentionRuns(
    @CurrentCaller() caller: Caller,
    @Parent() { fullName }: SecurableInfo,
    @Args() page: PageArgs,
  ): Promise<object> {
    return this.reports.runs(caller, parseName(fullName), page);
  }

  @Mutation(() => RetentionPayload, { complexity: COST.heavy })
  vacuumTable(@CurrentCaller() caller: Caller, @Args() args: VacuumArgs): Promise<object> {
    return this.start(caller, 'VACUUM', args);
  }

  @Mutation(() => RetentionPayload, { complexity: COST.heavy })
  enforceRetention(@CurrentCaller() caller: Caller, @Args() args: RunArgs): Promise<object> {
    return this.start(caller, 'ENFORCE RETENTION', args);
  }

  private async start(caller: Caller, action: Cleanup['action'], args: VacuumArgs): Promise<object> {
    const cleanup = { ...args, action, table: parseName(args.name) };
    if (args.async) return { jobId: await this.enforcement.runLater(caller, cleanup) };
    return { run: (await this.enforcement.run(caller, cleanup)).run };
  }
}
