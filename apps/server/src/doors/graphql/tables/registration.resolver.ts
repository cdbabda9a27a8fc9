import { Args, ArgsType, Field, Mutation, ObjectType, registerEnumType } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import {
  Browser,
  Registrar,
  SchemaSync,
  TableRefresh,
  type SecurableInfo,
  type SyncOutcome,
} from '#lib/catalog';
import { RetentionReports } from '#lib/retention';
import { parseName } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { ChangePayload, payloadOf, type Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { Table } from '../namespace/securable.model.js';
import { CreateArgs, creationOf, FULL_NAME, targetOf } from '../namespace/target.js';

export const TablePayload = payloadOf(Table, 'Table');

const SyncStatuses = {
  REGISTERED: 'REGISTERED',
  WOULD_REGISTER: 'WOULD_REGISTER',
  ALREADY_REGISTERED: 'ALREADY_REGISTERED',
  FAILED: 'FAILED',
} as const satisfies Record<SyncOutcome['status'], string>;
registerEnumType(SyncStatuses, { name: 'SyncStatus' });

@ObjectType()
class SyncedTable implements Omit<SyncOutcome, 'progress'> {
  @Field(() => String) table!: string;
  @Field(() => String, {
    nullable: true,
    description: 'Null for a registered table whose location is withheld from the caller.',
  })
  location!: string | null;
  @Field(() => SyncStatuses) status!: SyncOutcome['status'];
  @Field(() => String, { nullable: true }) message!: string | null;
}

@ObjectType()
class SyncSchemaPayload extends ChangePayload {
  @Field(() => [SyncedTable]) tables!: SyncedTable[];
}

@ArgsType()
class SyncSchemaArgs {
  @Field(() => String, FULL_NAME) schema!: string;
  @Field(() => String, { description: 'A folder or an S3 prefix.' }) from!: string;
  @Field(() => Boolean, { defaultValue: false }) dryRun!: boolean;
}

@Resolves(() => Table)
export class RegistrationResolver {
  constructor(
    private readonly browser: Browser,
    private readonly registrar: Registrar,
    private readonly sync: SchemaSync,
    private readonly tableRefresh: TableRefresh,
    private readonly retention: RetentionReports,
  ) {}

  @Mutation(() => TablePayload, {
    description: 'Gives an existing Delta table a name.',
    complexity: COST.heavy,
  })
  async registerTable(
    @CurrentCaller() caller: Caller,
    @Args() args: CreateArgs,
    @Args('location') location: string,
  ): Promise<Outcome<SecurableInfo>> {
    const creation = creationOf(args);
    const warnings = await this.registrar.register(caller, { ...creation, location });
    warnings.push(...(await this.retention.notices(caller, creation.name)));
    return { warnings, load: () => this.browser.get(caller, { kind: 'TABLE', name: creation.name }) };
  }

  @Mutation(() => SyncSchemaPayload, {
    description: 'Registers every table found under a prefix.',
    complexity: COST.heavy,
  })
  async syncSchema(
    @CurrentCaller() caller: Caller,
    @Args() args: SyncSchemaArgs,
  ): Promise<SyncSchemaPayload> {
    const tables: SyncOutcome[] = [];
    const notices: string[][] = [];
    for await (const batch of await this.sync.start(caller, { ...args, schema: parseName(args.schema) })) {
      tables.push(...batch);
      const names = batch
        .filter(({ status }) => status === 'REGISTERED')
        .map(({ table }) => parseName(table));
      if (names.length > 0) notices.push(...(await this.retention.noticesOfEach(caller, names)));
    }
    const warnings = [
      ...tables.flatMap(({ status, message }) => (status !== 'FAILED' && message) || []),
      ...notices.flat(),
    ];
    return { tables, warnings };
  }

  @Mutation(() => TablePayload, { description: "Reads the table's new commits now.", complexity: COST.heavy })
  async refreshTable(
    @CurrentCaller() caller: Caller,
    @Args('table', FULL_NAME) name: string,
  ): Promise<Outcome<SecurableInfo>> {
    const target = targetOf({ kind: 'TABLE', name });
    await this.tableRefresh.refresh(caller, target);
    return { load: () => this.browser.get(caller, target) };
  }
}
