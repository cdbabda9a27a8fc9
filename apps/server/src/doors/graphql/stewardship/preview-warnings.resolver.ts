import { Args, Query } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Reader } from '#lib/governed-read';
import { parseName, selectAll } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { Table } from '../namespace/securable.model.js';
import { FULL_NAME } from '../namespace/target.js';

@Resolves(() => Table)
export class PreviewWarningsResolver {
  constructor(private readonly reader: Reader) {}

  @Query(() => [String], {
    complexity: COST.heavy,
    description:
      "Which of the caller's own filters and masks narrow PREVIEW FOR that principal. It reads no rows.",
  })
  async previewWarnings(
    @CurrentCaller() caller: Caller,
    @Args('table', FULL_NAME) table: string,
    @Args('principal', { type: () => String }) principal: string,
  ): Promise<readonly string[]> {
    const query = selectAll({ kind: 'table', name: parseName(table) });
    const { warnings } = await this.reader.preview(caller, principal, query);
    return warnings;
  }
}
