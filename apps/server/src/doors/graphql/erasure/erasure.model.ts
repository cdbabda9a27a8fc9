import { Field, Float, ID, ObjectType, registerEnumType } from '@nestjs/graphql';
import type { LogPlace } from '#lib/core';
import {
  ERASURE_OUTCOMES,
  ERASURE_STATES,
  MATCHINGS,
  type Erasure,
  type Remnant,
  type ShownCertificate,
} from '#lib/erasure';
import { derived } from '../conventions/derived.js';
import { DateTimeScalar } from '../conventions/scalars.js';

function enumOf(name: string, values: readonly string[]): Record<string, string> {
  const type = Object.fromEntries(values.map((value) => [value, value]));
  registerEnumType(type, { name });
  return type;
}

const PLACES: LogPlace[] = ['STATISTICS', 'PARTITION_VALUES', 'COMMIT_INFO', 'CHECKPOINT', 'METADATA'];
const Places = enumOf('RemnantPlace', PLACES);
const States = enumOf('ErasureState', ERASURE_STATES);
export const Matchings = enumOf('ErasureMatching', MATCHINGS);
const Outcomes = enumOf('ErasureOutcome', ERASURE_OUTCOMES);

@ObjectType({ description: 'Both ends are included.' })
class VersionRange {
  @Field(() => Float) from!: number;
  @Field(() => Float) to!: number;
}

@ObjectType({ description: "Where the value still stands in a table's log." })
class ErasureRemnant {
  @Field(() => Places) place!: string;
  @Field(() => [VersionRange]) versions!: VersionRange[];
  @Field(() => DateTimeScalar, {
    nullable: true,
    description: 'Until when a retention floor keeps it.',
    ...derived<Remnant>(({ expiresAt }) => (expiresAt === null ? null : new Date(expiresAt))),
  })
  expiresAt!: Date | null;
}

@ObjectType({ description: 'What one followed key takes from a table.' })
class ErasureKey {
  @Field(() => Float, { description: 'The same for one key in every table.' }) number!: number;
  @Field(() => String, {
    nullable: true,
    description: 'Only in the reply to a dry run, if the caller may read it.',
  })
  key!: string | null;
  @Field(() => Boolean, { description: "It stands beside one of the subject's values in this table." })
  foundHere!: boolean;
  @Field(() => Float) rows!: number;
  @Field(() => Float, { description: "Those of the rows that have another value than the subject's." })
  otherRows!: number;
}

@ObjectType({ description: 'What an erasure has done to one table, or in a dry run would do.' })
class ErasureCertificate {
  @Field(() => String) table!: string;
  @Field(() => [String]) columns!: string[];
  @Field(() => [String], { description: 'Those with the followed tag.' }) followedColumns!: string[];
  @Field(() => [ErasureKey]) followedKeys!: ErasureKey[];
  @Field(() => Outcomes) outcome!: string;
  @Field(() => String, { nullable: true }) reason!: string | null;
  @Field(() => DateTimeScalar, derived<ShownCertificate>(({ checkedAt }) => new Date(checkedAt)))
  checkedAt!: Date;
  @Field(() => Float, { nullable: true, description: "Of the erasure's latest commit." })
  version!: number | null;
  @Field(() => Float) rowsRemoved!: number;
  @Field(() => Float) filesRemoved!: number;
  @Field(() => Float) bytesRemoved!: number;
  @Field(() => Float, { description: 'Old versions of objects, in a versioned bucket.' })
  objectVersionsRemoved!: number;
  @Field(() => Float, {
    description: 'Rows that stay, whose value differs only in case, surrounding space or Unicode form.',
  })
  nearMatches!: number;
  @Field(() => Float) filesChecked!: number;
  @Field(() => Float, { description: 'Files that still hold the value.' }) filesLeft!: number;
  @Field(() => [VersionRange]) unreadableVersions!: VersionRange[];
  @Field(() => [String]) blockedBy!: string[];
  @Field(() => [ErasureRemnant]) remnants!: ErasureRemnant[];
}

@ObjectType('Erasure', { description: "A request to erase a subject's rows." })
export class ErasureModel {
  @Field(() => ID) id!: string;
  @Field(() => States) state!: string;
  @Field(() => Boolean) dryRun!: boolean;
  @Field(() => Matchings, { nullable: true }) matching!: string | null;
  @Field(() => String) tag!: string;
  @Field(() => String, { nullable: true }) tagValue!: string | null;
  @Field(() => String, { nullable: true }) followTag!: string | null;
  @Field(() => String, { nullable: true }) followTagValue!: string | null;
  @Field(() => String) scope!: string;
  @Field(() => String) principal!: string;
  @Field(() => DateTimeScalar) createdAt!: Date;
  @Field(() => DateTimeScalar, { nullable: true }) finishedAt!: Date | null;
  @Field(() => [String]) valueHashes!: string[];
  @Field(() => Float) blankedCommits!: number;
  @Field(() => Float) blankedAuditRecords!: number;
  @Field(() => Float, { description: 'Tables whose certificates the caller may not see.' })
  hiddenTables!: number;
  @Field(() => [ErasureCertificate]) certificates!: ErasureCertificate[];
  @Field(() => [String], { description: 'Derived from the tagged columns, and not searched.' })
  untaggedColumns!: string[];
}

@ObjectType()
export class ErasurePayload {
  @Field(() => ErasureModel, derived<Erasure>((erasure) => erasure))
  erasure!: ErasureModel;
  @Field(() => ID, { nullable: true }) jobId!: string | null;
  @Field(() => [String]) warnings!: string[];
}
