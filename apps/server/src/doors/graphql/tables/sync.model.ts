import { Field, ID, Int, ObjectType, registerEnumType } from '@nestjs/graphql';
import type { SyncOutcome, SyncReportEntry as Entry, SyncScheduleInfo, SyncStatus } from '#lib/catalog';
import { ChangePayload } from '../conventions/payload.js';
import { DateTimeScalar, JsonScalar } from '../conventions/scalars.js';

const SyncStatuses = {
  REGISTERED: 'REGISTERED',
  WOULD_REGISTER: 'WOULD_REGISTER',
  ALREADY_REGISTERED: 'ALREADY_REGISTERED',
  FAILED: 'FAILED',
  VANISHED: 'VANISHED',
  DROPPED: 'DROPPED',
  SKIPPED: 'SKIPPED',
} as const satisfies Record<SyncStatus, string>;
registerEnumType(SyncStatuses, { name: 'SyncStatus' });

const SyncScheduleStates = {
  PENDING: 'PENDING',
  SUCCEEDED: 'SUCCEEDED',
  FAILED: 'FAILED',
} as const satisfies Record<SyncScheduleInfo['state'], string>;
registerEnumType(SyncScheduleStates, { name: 'SyncScheduleState' });

@ObjectType({ isAbstract: true })
abstract class Synced {
  @Field(() => String, { nullable: true, description: 'Null where it is withheld from the caller.' })
  location!: string | null;
  @Field(() => SyncStatuses) status!: SyncStatus;
  @Field(() => String, { nullable: true }) message!: string | null;
}

@ObjectType()
class SyncedTable extends Synced {
  @Field(() => String) table!: string | null;
}

@ObjectType()
class SyncedFolder extends Synced implements Omit<SyncOutcome, 'progress'> {
  @Field(() => String, { nullable: true, description: 'Null for a folder that was not searched.' })
  table!: string | null;
}

@ObjectType()
export class SyncSchemaPayload extends ChangePayload {
  @Field(() => [SyncedTable]) tables!: SyncedTable[];
}

@ObjectType()
export class SyncCatalogPayload extends ChangePayload {
  @Field(() => [SyncedFolder]) tables!: SyncedFolder[];
}

@ObjectType({ description: "What a job found. Only the job's principal gets the location and the message." })
export class SyncReportEntry extends SyncedFolder implements Entry {
  @Field(() => ID) jobId!: string;
  @Field(() => DateTimeScalar) time!: Date;
}

@ObjectType({ description: 'A sync that repeats, with the privileges that its author has at each run.' })
export class SyncSchedule implements SyncScheduleInfo {
  @Field(() => ID) id!: string;
  @Field(() => String) catalog!: string;
  @Field(() => String, { nullable: true, description: 'Null for those who may not search it.' })
  location!: string | null;
  @Field(() => Boolean) dryRun!: boolean;
  @Field(() => Int) everyMinutes!: number;
  @Field(() => String) author!: string;
  @Field(() => DateTimeScalar) nextRunAt!: Date;
  @Field(() => SyncScheduleStates, { description: 'Of the last run.' }) state!: SyncScheduleInfo['state'];
  @Field(() => ID, { nullable: true }) lastJobId!: string | null;
  @Field(() => DateTimeScalar, { nullable: true }) lastRunAt!: Date | null;
  @Field(() => JsonScalar, {
    nullable: true,
    description: 'How many tables had each status in the last run.',
  })
  counts!: SyncScheduleInfo['counts'];
  @Field(() => String, { nullable: true }) errorCode!: string | null;
  @Field(() => String, { nullable: true, description: 'For the author.' }) error!: string | null;
}
