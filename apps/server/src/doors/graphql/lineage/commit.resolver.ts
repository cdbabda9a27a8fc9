import { Args, Field, Int, ObjectType, Parent, ResolveField } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import type { SecurableInfo } from '#lib/catalog';
import { CommitHistory, SCHEMA_CHANGES, type HarvestedCommit as Commit } from '#lib/lineage';
import { parseName } from '#lib/sql';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { derived } from '../conventions/derived.js';
import { connectionOf, PageArgs } from '../conventions/paging.js';
import { KeyValue, pairsOf } from '../conventions/pairs.js';
import { Resolves } from '../conventions/resolves.js';
import { BigIntScalar, DateTimeScalar } from '../conventions/scalars.js';
import { Table } from '../namespace/securable.model.js';
import { enumOf } from './lineage.model.js';

const ChangeKinds = enumOf('SchemaChangeKind', SCHEMA_CHANGES);
const QUOTES_VALUES = { nullable: true, description: 'Only for an unrestricted reader.' };

@ObjectType()
class SchemaChange {
  @Field(() => ChangeKinds) kind!: string;
  @Field(() => String) column!: string;
  @Field(() => String) type!: string;
  @Field(() => String, { nullable: true, description: 'The earlier name or type.' }) was?: string;
}

@ObjectType({ description: 'What the writer of a commit says of itself. Weir has verified none of it.' })
class SelfReported {
  @Field(() => String, { nullable: true }) user?: string;
  @Field(() => String, { nullable: true }) engine?: string;
  @Field(() => String, { nullable: true }) job?: string;
  @Field(() => String, { nullable: true }) run?: string;
  @Field(() => String, { nullable: true }) notebook?: string;
  @Field(() => String, { nullable: true }) stream?: string;
}

@ObjectType({ description: 'A commit as Weir stored it, which stays after the log is cleaned.' })
class HarvestedCommit {
  @Field(() => Int, { description: 'Counts up from 1 each time that the table is recreated.' }) line!: number;
  @Field(() => BigIntScalar) version!: number;
  @Field(() => DateTimeScalar) timestamp!: Date;
  @Field(() => String, { nullable: true }) operation?: string;
  @Field(() => SelfReported) selfReported!: SelfReported;
  @Field(() => [SchemaChange]) schemaChanges!: SchemaChange[];
  @Field(() => [KeyValue], {
    nullable: true,
    description: 'Only for an unrestricted reader or a steward.',
    ...derived<Commit>(({ metrics }) => metrics && pairsOf(metrics)),
  })
  metrics?: KeyValue[];
  @Field(() => [KeyValue], {
    ...QUOTES_VALUES,
    ...derived<Commit>(({ parameters }) => parameters && pairsOf(parameters)),
  })
  parameters?: KeyValue[];
  @Field(() => String, QUOTES_VALUES) userMetadata?: string;
  @Field(() => String, QUOTES_VALUES) sql?: string;
  @Field(() => [String], {
    nullable: true,
    description: 'What could not be understood. Only for an unrestricted reader.',
  })
  notes?: string[];
}

const HarvestedCommitConnection = connectionOf(HarvestedCommit, 'HarvestedCommit');

@Resolves(() => Table)
export class CommitResolver {
  constructor(private readonly history: CommitHistory) {}

  @ResolveField(() => HarvestedCommitConnection, { description: 'Newest first, without reading the log.' })
  commits(
    @CurrentCaller() caller: Caller,
    @Parent() { fullName }: SecurableInfo,
    @Args() page: PageArgs,
    @Args('version', {
      type: () => BigIntScalar,
      nullable: true,
      description: 'Only this one, in each line.',
    })
    version?: number,
  ): Promise<Page<Commit>> {
    return this.history.list(caller, parseName(fullName), page, { version });
  }

  @ResolveField(() => HarvestedCommitConnection, {
    description: 'The commits that changed the schema, newest first.',
  })
  schemaHistory(
    @CurrentCaller() caller: Caller,
    @Parent() { fullName }: SecurableInfo,
    @Args() page: PageArgs,
  ): Promise<Page<Commit>> {
    return this.history.list(caller, parseName(fullName), page, { schemaChangesOnly: true });
  }
}
