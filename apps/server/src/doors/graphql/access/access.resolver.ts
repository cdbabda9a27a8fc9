import { hash } from 'node:crypto';
import { Args, ArgsType, Field, Query } from '@nestjs/graphql';
import {
  AccessExplainer,
  type AccessExplanation as Explanation,
  AccessReport,
  AccessSurveys,
  type ReadableInfo,
  type ReaderInfo,
  type SurveyScope,
  type TagReaderInfo,
} from '#lib/access';
import type { Caller } from '#lib/audit';
import { parseName } from '#lib/sql';
import type { Page } from '#lib/store';
import { CurrentCaller } from '../../../http/authentication.js';
import { PageArgs, pageOf } from '../conventions/paging.js';
import { Resolves } from '../conventions/resolves.js';
import { DateTimeScalar } from '../conventions/scalars.js';
import { COST } from '../limits/cost.js';
import { COLUMN_PATH, FULL_NAME, SecurableInput, targetOf } from '../namespace/target.js';
import { TagInput, tagPairOf } from '../tags/tag.model.js';
import {
  AccessExplanation,
  ReadableConnection,
  ReaderConnection,
  TagReaderConnection,
} from './access.model.js';

@ArgsType()
class ReadersArgs extends PageArgs {
  @Field(() => String, FULL_NAME) table!: string;
  @Field(() => String, COLUMN_PATH) column?: string;
  @Field(() => DateTimeScalar, { nullable: true, description: 'By default, now.' }) asOf?: Date;
}

@ArgsType()
class SurveyArgs extends PageArgs {
  @Field(() => SecurableInput, {
    nullable: true,
    description: 'A catalog or a schema. By default, all on which the caller holds MANAGE or READ AUDIT.',
  })
  within?: SecurableInput;
  @Field(() => DateTimeScalar, { nullable: true, description: 'By default, now.' }) asOf?: Date;
}

const scopeOf = ({ within, asOf }: SurveyArgs): SurveyScope => ({
  within: within ? targetOf(within) : undefined,
  asOf: asOf ?? undefined,
});

@Resolves(() => AccessExplanation)
export class AccessResolver {
  constructor(
    private readonly explainer: AccessExplainer,
    private readonly report: AccessReport,
    private readonly surveys: AccessSurveys,
  ) {}

  @Query(() => AccessExplanation, { complexity: COST.heavy })
  explainAccess(
    @CurrentCaller() caller: Caller,
    @Args('table', FULL_NAME) table: string,
    @Args('principal', {
      type: () => String,
      nullable: true,
      description: 'By default, the caller. Another needs MANAGE.',
    })
    principal?: string,
  ): Promise<Explanation> {
    return this.explainer.explain(caller, parseName(table), principal);
  }

  @Query(() => ReaderConnection, {
    description:
      'Who can read a table, a column or a view, once for each path, with groups expanded. Needs MANAGE or READ AUDIT.',
    complexity: COST.heavy,
  })
  async readers(
    @CurrentCaller() caller: Caller,
    @Args() { table, column, asOf, ...page }: ReadersArgs,
  ): Promise<Page<ReaderInfo> & { warnings: readonly string[] }> {
    const path = column === undefined ? undefined : parseName(column);
    const { readers, warnings } = await this.report.readers(caller, parseName(table), { column: path, asOf });
    // Only hidden paths share a principal and a name.
    const keyOf = (reader: ReaderInfo): string =>
      `${reader.principal.toLowerCase()}\n${reader.through ?? ''}\n${hash('sha256', JSON.stringify(reader))}`;
    const keys = new Map(readers.map((reader) => [reader, keyOf(reader)]));
    return { ...pageOf(readers, (reader) => keys.get(reader)!, page), warnings };
  }

  @Query(() => TagReaderConnection, {
    description: 'Who can read anything that has a tag, masked or clear, and through what.',
    complexity: COST.sweep,
  })
  async tagReaders(
    @CurrentCaller() caller: Caller,
    @Args('tag') tag: TagInput,
    @Args() args: SurveyArgs,
  ): Promise<Page<TagReaderInfo>> {
    return (await this.surveys.toTag(caller, tagPairOf(tag), scopeOf(args))).page(args);
  }

  @Query(() => ReadableConnection, {
    description: 'What a principal can read, once for each path.',
    complexity: COST.sweep,
  })
  async readableBy(
    @CurrentCaller() caller: Caller,
    @Args('principal') principal: string,
    @Args() args: SurveyArgs,
  ): Promise<Page<ReadableInfo>> {
    return (await this.surveys.forPrincipal(caller, principal, scopeOf(args))).page(args);
  }
}
