import { Args, Field, ObjectType, Query, registerEnumType } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { Reader, type Preview } from '#lib/governed-read';
import { parseName, selectAll } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { Table } from '../namespace/securable.model.js';
import { FULL_NAME } from '../namespace/target.js';
import { PolicyRef } from '../policies/policy.model.js';

const PreviewEffects = {
  NO_ROWS: 'NO_ROWS',
  FEWER_ROWS: 'FEWER_ROWS',
  MASKED_COLUMNS: 'MASKED_COLUMNS',
} as const;
registerEnumType(PreviewEffects, { name: 'PreviewEffect' });

@ObjectType({ description: "A way in which the caller's own policies narrow a preview." })
class PreviewLimit {
  @Field(() => PreviewEffects) effect!: keyof typeof PreviewEffects;
  @Field(() => [PolicyRef], { description: 'Being excepted from one of them lifts it.' })
  policies!: PolicyRef[];
  @Field(() => [PolicyRef], { description: 'Those of them that the caller manages.' }) managed!: PolicyRef[];
  @Field(() => [String], { description: 'For MASKED_COLUMNS.' }) columns!: string[];
}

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
    return (await this.preview(caller, table, principal)).warnings;
  }

  @Query(() => [PreviewLimit], {
    complexity: COST.heavy,
    description: 'What `previewWarnings` says, as data.',
  })
  async previewLimits(
    @CurrentCaller() caller: Caller,
    @Args('table', FULL_NAME) table: string,
    @Args('principal', { type: () => String }) principal: string,
  ): Promise<Preview['limits']> {
    return (await this.preview(caller, table, principal)).limits;
  }

  private preview(caller: Caller, table: string, principal: string): Promise<Preview> {
    return this.reader.preview(caller, principal, selectAll({ kind: 'table', name: parseName(table) }));
  }
}
