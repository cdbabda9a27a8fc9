import { Field, ID, ObjectType, registerEnumType } from '@nestjs/graphql';
import type {
  AuditColumn as ReadColumn,
  AuditEntry as Entry,
  AuditObject as NamedObject,
  Outcome,
  Served,
  Verification,
} from '#lib/audit';
import { derived } from '../conventions/derived.js';
import { connectionOf } from '../conventions/paging.js';
import { BigIntScalar, DateTimeScalar, JsonScalar } from '../conventions/scalars.js';

const AuditOutcomes = {
  ALLOWED: 'ALLOWED',
  DENIED: 'DENIED',
  FAILED: 'FAILED',
  CANCELLED: 'CANCELLED',
} as const satisfies Record<Outcome, string>;
registerEnumType(AuditOutcomes, { name: 'AuditOutcome' });

export const ServedAs = { CLEAR: 'CLEAR', MASKED: 'MASKED' } as const;
registerEnumType(ServedAs, { name: 'ServedAs', description: 'CLEAR also finds records that cannot tell.' });

const Servings = { ...ServedAs, UNKNOWN: 'UNKNOWN' } as const satisfies Record<Served, string>;
registerEnumType(Servings, {
  name: 'Served',
  description:
    'CLEAR where any part may have come out as it is stored. Records of release 0.1.0 are UNKNOWN.',
});

const tagList = derived<Pick<Entry, 'tags'>>(({ tags }) =>
  Object.entries(tags ?? {}).map(([key, value]) => ({ key, value })),
);

@ObjectType({ description: 'A tag as it stood at the time.' })
class AuditTag {
  @Field(() => String) key!: string;
  @Field(() => String, { nullable: true }) value!: string | null;
}

@ObjectType({ description: 'A securable or a principal, under its name at the time.' })
class AuditObject implements NamedObject {
  @Field(() => ID) id!: string;
  @Field(() => String) kind!: string;
  @Field(() => String) name!: string;
}

@ObjectType()
class AuditColumn implements ReadColumn {
  @Field(() => String) name!: string;
  @Field(() => Servings) served!: Served;
  @Field(() => [AuditTag], tagList) tags!: ReadColumn['tags'];
}

@ObjectType({ description: 'A change, a refusal or a whole read.' })
export class AuditEntry implements Omit<Entry, 'principalName'> {
  @Field(() => ID) id!: string;
  @Field(() => DateTimeScalar) time!: Date;
  @Field(() => String, derived<Entry>(({ principalName }) => principalName)) principal!: string;
  @Field(() => ID, { nullable: true }) principalId?: string;
  @Field(() => String, { nullable: true, description: 'Whose view was previewed or explained.' })
  onBehalfOf?: string;
  @Field(() => String) door!: string;
  @Field(() => ID, { nullable: true }) tokenId?: string;
  @Field(() => ID, { nullable: true }) requestId?: string;
  @Field(() => String) action!: string;
  @Field(() => AuditOutcomes) outcome!: Outcome;
  @Field(() => String, { nullable: true }) reason?: string;
  @Field(() => AuditObject, { nullable: true }) object?: AuditObject;
  @Field(() => String, { nullable: true }) statement?: string;
  @Field(() => String, { nullable: true }) predicate?: string;
  @Field(() => BigIntScalar, { nullable: true, description: "The table's version." }) version?: number;
  @Field(() => BigIntScalar, { nullable: true, description: 'Of the grants and policies that decided.' })
  revision?: number;
  @Field(() => [AuditColumn], { nullable: true }) columns?: AuditColumn[];
  @Field(() => [AuditTag], { ...tagList, description: "The table's." }) tags?: Entry['tags'];
  @Field(() => BigIntScalar, { nullable: true }) rows?: number;
  @Field(() => BigIntScalar, { nullable: true }) bytes?: number;
  @Field(() => DateTimeScalar, {
    nullable: true,
    description: 'Null for a read that is under way, or whose server died.',
  })
  finishedAt?: Date;
  @Field(() => JsonScalar, { nullable: true }) before?: unknown;
  @Field(() => JsonScalar, { nullable: true }) after?: unknown;
}

@ObjectType()
export class AuditEntryConnection extends connectionOf(AuditEntry, 'AuditEntry', { isAbstract: true }) {
  @Field(() => [String], { description: 'They say what the caller is not shown.' }) warnings!: string[];
}

@ObjectType()
export class AuditVerification implements Verification {
  @Field(() => Boolean) ok!: boolean;
  @Field(() => BigIntScalar, { description: 'How many were found sound.' }) records!: number;
  @Field(() => String, { nullable: true, description: 'The first fault found.' }) problem?: string;
}
