import { Args, Mutation } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { ColumnRebinding } from '#lib/catalog';
import { parseName } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { ChangePayload, type Outcome } from '../conventions/payload.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { FULL_NAME } from '../namespace/target.js';

@Resolves(() => ChangePayload)
export class RebindingResolver {
  constructor(private readonly service: ColumnRebinding) {}

  @Mutation(() => ChangePayload, {
    description: 'Gives the tags and policies of a column that an engine has renamed to the new column.',
    complexity: COST.heavy,
  })
  async rebindColumn(
    @CurrentCaller() caller: Caller,
    @Args('table', FULL_NAME) table: string,
    @Args('column', { description: 'The old name, dotted for a nested field.' }) column: string,
    @Args('to') to: string,
  ): Promise<Outcome> {
    const names = { table: parseName(table), column: parseName(column), to: parseName(to) };
    return { warnings: await this.service.rebind(caller, names) };
  }
}
