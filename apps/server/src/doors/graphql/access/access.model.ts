import { Field, ObjectType, registerEnumType } from '@nestjs/graphql';
import type { PolicyExplanation, ReadableInfo, ReaderInfo, TagReaderInfo } from '#lib/access';
import type { PolicyKind, PrincipalKind, SecurableKind } from '#lib/sql';
import { connectionOf } from '../conventions/paging.js';
import { PrincipalKinds } from '../identity/principal.model.js';
import { SecurableKinds, SecurableRef } from '../namespace/target.js';
import { FilterRoles, PolicyKinds } from '../policies/policy.model.js';
import { MaskOutcome } from './mask-outcome.model.js';

const FOR_STEWARDS = { nullable: true, description: 'Null unless the caller manages the table.' };

const GroundKinds = { GRANT: 'GRANT', DENY: 'DENY', OWNER: 'OWNER' } as const;
registerEnumType(GroundKinds, { name: 'GroundKind' });

const RowsSeen = { ALL: 'ALL', FILTERED: 'FILTERED', NONE: 'NONE' } as const satisfies Record<
  ReaderInfo['rows'],
  string
>;
registerEnumType(RowsSeen, {
  name: 'RowsSeen',
  description: 'FILTERED may still be all or none, depending on the data.',
});

@ObjectType({ description: 'A grant, a deny or an ownership that bears on a privilege.' })
class Ground {
  @Field(() => GroundKinds) kind!: keyof typeof GroundKinds;
  @Field(() => String) privilege!: string;
  @Field(() => SecurableRef) on!: SecurableRef;
  @Field(() => [String], {
    description: 'The principal, then each group that leads to the one who was named.',
  })
  via!: string[];
  @Field(() => String) text!: string;
}

@ObjectType({ description: 'One privilege that reading needs.' })
class NeededPrivilege {
  @Field(() => String) privilege!: string;
  @Field(() => SecurableRef) on!: SecurableRef;
  @Field(() => Boolean) held!: boolean;
  @Field(() => [Ground]) grounds!: Ground[];
}

@ObjectType({ description: "One policy's part in a decision." })
class PolicyPart implements PolicyExplanation {
  @Field(() => PolicyKinds) kind!: PolicyKind;
  @Field(() => String) name!: string;
  @Field(() => SecurableRef) on!: SecurableRef;
  @Field(() => FilterRoles, { nullable: true }) role!: PolicyExplanation['role'];
  @Field(() => Boolean) excepted!: boolean;
  @Field(() => String, {
    nullable: true,
    description: 'The filter as it is for this principal, or the mask.',
  })
  effect!: string | null;
}

@ObjectType({ description: 'One way in which a principal reads a table or a view.' })
class AccessPath {
  @Field(() => String, {
    nullable: true,
    description: 'The view, shallow clone or share, or "(hidden)". Null where the object itself is read.',
  })
  through!: string | null;
  @Field(() => RowsSeen) rows!: ReaderInfo['rows'];
  @Field(() => [String], { description: 'The grants or the ownership from which SELECT comes.' })
  via!: string[];
}

@ObjectType({ description: 'Why a principal can or cannot read a table or a view.' })
export class AccessExplanation {
  @Field(() => String) table!: string;
  @Field(() => String) principal!: string;
  @Field(() => Boolean, { description: 'By any of `paths`.' }) allowed!: boolean;
  @Field(() => [AccessPath]) paths!: AccessPath[];
  @Field(() => Boolean) restricted!: boolean;
  @Field(() => [String], { description: 'Why reads are refused although the privileges may be there.' })
  obstacles!: string[];
  @Field(() => [NeededPrivilege], { description: 'Those that reading the object itself needs.' })
  privileges!: NeededPrivilege[];
  @Field(() => [PolicyPart], FOR_STEWARDS) policies?: PolicyPart[];
  @Field(() => [MaskOutcome], FOR_STEWARDS) masks?: MaskOutcome[];
  @Field(() => String, FOR_STEWARDS) predicate?: string;
}

@ObjectType({ description: 'A principal with one of its paths to the data, and how much that gives.' })
class Reader extends AccessPath implements ReaderInfo {
  @Field(() => String) principal!: string;
  @Field(() => PrincipalKinds) kind!: PrincipalKind;
  @Field(() => String) predicate!: string;
  @Field(() => [MaskOutcome]) masks!: MaskOutcome[];
}

@ObjectType()
export class ReaderConnection extends connectionOf(Reader, 'Reader', { isAbstract: true }) {
  @Field(() => [String], { description: 'They say which paths could not be told.' }) warnings!: string[];
}

const OBJECT = { description: 'The full name of a table, a view or a volume.' };
const NOTE = {
  nullable: true,
  description: 'What could not be told. The row then counts as giving more, never less.',
};
const LEFT_OUT = { description: 'They say what the report leaves out.' };

@ObjectType({ description: 'One path of a principal to one object.' })
class Readable extends Reader implements ReadableInfo {
  @Field(() => String, OBJECT) table!: string;
  @Field(() => SecurableKinds) objectKind!: SecurableKind;
  @Field(() => String, NOTE) note!: string | null;
}

@ObjectType()
export class ReadableConnection extends connectionOf(Readable, 'Readable', { isAbstract: true }) {
  @Field(() => [String], LEFT_OUT) warnings!: string[];
}

@ObjectType({ description: 'One path of a principal to one column under a tag.' })
class TagReader implements TagReaderInfo {
  @Field(() => String) principal!: string;
  @Field(() => PrincipalKinds) kind!: PrincipalKind;
  @Field(() => String, OBJECT) table!: string;
  @Field(() => SecurableKinds) objectKind!: SecurableKind;
  @Field(() => String, { nullable: true }) column!: string | null;
  @Field(() => String, { nullable: true, description: "The tag's." }) value!: string | null;
  @Field(() => String, { nullable: true, description: "The mask's kind. Null where the column is clear." })
  mask!: string | null;
  @Field(() => String, { nullable: true, description: 'As in `readers`.' }) through!: string | null;
  @Field(() => RowsSeen) rows!: ReaderInfo['rows'];
  @Field(() => String, NOTE) note!: string | null;
}

@ObjectType()
export class TagReaderConnection extends connectionOf(TagReader, 'TagReader', { isAbstract: true }) {
  @Field(() => [String], LEFT_OUT) warnings!: string[];
}
