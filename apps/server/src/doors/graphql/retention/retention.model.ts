import { Field, Float, ID, ObjectType } from '@nestjs/graphql';
import { OUTCOMES, STEP_KINDS } from '#lib/retention';
import { connectionOf } from '../conventions/paging.js';
import { ChangePayload } from '../conventions/payload.js';
import { BigIntScalar, DateTimeScalar } from '../conventions/scalars.js';
import { enumOf } from '../lineage/lineage.model.js';

const Kinds = enumOf('RetentionKind', STEP_KINDS);
const Modes = enumOf('RetentionMode', ['ENFORCE', 'REPORT']);
const Sources = enumOf('RetentionSource', ['DEFAULT', 'PROPERTY', 'FLOOR']);
const Outcomes = enumOf('RetentionOutcome', OUTCOMES);
const orNull = (description: string): { nullable: true; description: string } => ({
  nullable: true,
  description,
});

@ObjectType()
class RetentionRule {
  @Field(() => Kinds) kind!: string;
  @Field(() => String) property!: string;
  @Field(() => String, orNull('Null for ever.')) duration?: string;
  @Field(() => Float, { nullable: true }) seconds?: number;
  @Field(() => Sources) source!: string;
  @Field(() => String, orNull('The floor that raised it.')) floor?: string;
  @Field(() => Boolean) enforced!: boolean;
  @Field(() => String, orNull('Why it is only reported.')) reason?: string;
  @Field(() => String, orNull('What is wrong with the property.')) problem?: string;
}

@ObjectType({ description: 'The retention in effect.' })
export class TableRetention {
  @Field(() => Modes) mode!: string;
  @Field(() => Boolean) held!: boolean;
  @Field(() => DateTimeScalar, orNull('Null where nothing is enforced.')) enforcedFrom?: Date;
  @Field(() => DateTimeScalar) nextRun!: Date;
  @Field(
    () => DateTimeScalar,
    orNull('The first scheduled run after the grace period. Null where it may delete nothing.'),
  )
  nextDeletingRun?: Date;
  @Field(() => String, { nullable: true }) rowColumn?: string;
  @Field(() => [RetentionRule]) rules!: RetentionRule[];
}

@ObjectType()
class RetainedVersion {
  @Field(() => BigIntScalar) version!: number;
  @Field(() => DateTimeScalar) timestamp!: Date;
  @Field(() => Boolean) readable!: boolean;
  @Field(
    () => DateTimeScalar,
    orNull('The scheduled run after which it no longer reads. Null where none is due to delete it.'),
  )
  keptUntil?: Date;
}

@ObjectType({ description: 'What the schedule will do, if the table stays as it is.' })
export class RetentionOutlook {
  @Field(() => BigIntScalar) latestVersion!: number;
  @Field(() => BigIntScalar, orNull('Null where even the latest lacks a file.'))
  oldestReadableVersion?: number;
  @Field(() => BigIntScalar, { description: 'The data files that `nextDeletingRun` deletes.' })
  reclaimableFiles!: number;
  @Field(() => BigIntScalar) reclaimableBytes!: number;
  @Field(() => String, orNull('Why it deletes no data file, or why that frees no bytes.')) problem?: string;
  @Field(() => [RetainedVersion], { description: 'The newest 1000, newest first.' })
  versions!: RetainedVersion[];
}

@ObjectType()
class RetentionStep {
  @Field(() => Kinds) kind!: string;
  @Field(() => Outcomes) outcome!: string;
  @Field(() => BigIntScalar) files!: number;
  @Field(() => BigIntScalar) bytes!: number;
  @Field(() => BigIntScalar) rows!: number;
  @Field(() => String) reason!: string;
}

@ObjectType({ description: 'What the schedule would delete under other properties.' })
export class RetentionPreview {
  @Field(() => DateTimeScalar, { description: 'The first scheduled run after the grace period.' })
  runAt!: Date;
  @Field(() => [RetentionStep], { description: 'Under a hold they are BLOCKED, and count what it keeps.' })
  steps!: RetentionStep[];
}

@ObjectType({ description: 'What a vacuum or an enforcement removed, and why.' })
class RetentionRun {
  @Field(() => ID) id!: string;
  @Field(() => String) action!: string;
  @Field(() => String) principal!: string;
  @Field(() => Boolean) dryRun!: boolean;
  @Field(() => DateTimeScalar) startedAt!: Date;
  @Field(() => DateTimeScalar, { nullable: true }) finishedAt?: Date;
  @Field(() => [RetentionStep]) steps!: RetentionStep[];
}

export const RetentionRunConnection = connectionOf(RetentionRun, 'RetentionRun');

@ObjectType()
export class RetentionPayload extends ChangePayload {
  @Field(() => RetentionRun, orNull('Null with `async`.')) run?: RetentionRun;
  @Field(() => ID, orNull('Only with `async`.')) jobId?: string;
}
