import {
  Args,
  ArgsType,
  Field,
  InputType,
  Mutation,
  ObjectType,
  Parent,
  ResolveField,
} from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Browser, TableKeys, tableNamed, type SecurableInfo } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { formatName, parseName, type Name } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { batched } from '../conventions/batched.js';
import type { Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { Table } from '../namespace/securable.model.js';
import { FULL_NAME } from '../namespace/target.js';
import { TablePayload } from './registration.resolver.js';

@ObjectType({ description: 'The primary key that a foreign key refers to.' })
class KeyReference {
  @Field(() => String, FULL_NAME) table!: string;
  @Field(() => [String]) columns!: readonly string[];
}

@ObjectType({ description: 'An informational primary or foreign key. No write checks it.' })
class TableKey {
  @Field(() => String) name!: string;
  @Field(() => [String]) columns!: readonly string[];
  @Field(() => [String], { description: 'Those of its columns that are marked TIMESERIES.' })
  timeseries!: readonly string[];
  @Field(() => Boolean) rely!: boolean;
  @Field(() => KeyReference, { nullable: true, description: 'Null for the primary key.' })
  references!: KeyReference | null;
}

@InputType()
class KeyReferenceInput {
  @Field(() => String, FULL_NAME) table!: string;
  @Field(() => [String], { nullable: true }) columns?: string[];
}

@ArgsType()
class AddKeyArgs {
  @Field(() => String, FULL_NAME) table!: string;
  @Field(() => String, { nullable: true }) name?: string;
  @Field(() => [String]) columns!: string[];
  @Field(() => Boolean, { nullable: true }) rely?: boolean;
  @Field(() => KeyReferenceInput, { nullable: true, description: 'Without it, the key is the primary key.' })
  references?: KeyReferenceInput;
}

@Resolves(() => Table)
export class TableKeyResolver {
  private readonly keysOf = batched((caller, ids) => this.service.getEach(caller, ids));

  constructor(
    private readonly browser: Browser,
    private readonly service: TableKeys,
  ) {}

  @ResolveField(() => [TableKey], { description: 'Those whose tables and columns the caller may all see.' })
  async keys(@CurrentCaller() caller: Caller, @Parent() { id }: SecurableInfo): Promise<TableKey[]> {
    return ((await this.keysOf(caller, id)) ?? []).map(({ references, ...key }) => ({
      ...key,
      references: references && { ...references, table: formatName(references.table) },
    }));
  }

  @Mutation(() => TablePayload)
  async addKey(
    @CurrentCaller() caller: Caller,
    @Args() { table, references, ...key }: AddKeyArgs,
  ): Promise<Outcome<SecurableInfo>> {
    const name = parseName(table);
    const parent = references && { columns: references.columns, table: parseName(references.table) };
    await this.service.add(caller, name, [{ ...key, references: parent }]);
    return this.outcome(caller, name);
  }

  @Mutation(() => TablePayload, { description: 'With `cascade`, also the foreign keys that refer to it.' })
  async dropKey(
    @CurrentCaller() caller: Caller,
    @Args('table', FULL_NAME) table: string,
    @Args('name') name: string,
    @Args('cascade', { type: () => Boolean, nullable: true }) cascade?: boolean,
  ): Promise<Outcome<SecurableInfo>> {
    if (!(await this.service.drop(caller, parseName(table), { name }, { cascade })))
      throw new WeirError('NOT_FOUND', `${table} has no key named ${name}`);
    return this.outcome(caller, parseName(table));
  }

  private outcome(caller: Caller, table: Name): Outcome<SecurableInfo> {
    return { warnings: [], load: () => this.browser.get(caller, tableNamed(table)) };
  }
}
