import { Args, Mutation } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Browser, Registrar, TableRefresh, type SecurableInfo } from '#lib/catalog';
import { RetentionReports } from '#lib/retention';
import { CurrentCaller } from '../../../http/authentication.js';
import { payloadOf, type Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { Table } from '../namespace/securable.model.js';
import { CreateArgs, creationOf, FULL_NAME, targetOf } from '../namespace/target.js';

export const TablePayload = payloadOf(Table, 'Table');

@Resolves(() => Table)
export class RegistrationResolver {
  constructor(
    private readonly browser: Browser,
    private readonly registrar: Registrar,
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
