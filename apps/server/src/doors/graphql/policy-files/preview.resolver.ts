import { Args, Field, ObjectType, Query } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { AccessPreview as Previews, type Preview } from '#lib/policy-apply';
import { CurrentCaller } from '../../../http/authentication.js';
import { Resolves } from '../conventions/resolves.js';
import { COST } from '../limits/cost.js';
import { MissingPrivilege } from '../grants/missing.model.js';
import { AccessChange } from './plan.model.js';
import { onlyChangeIn, PreviewArgs } from './preview.args.js';

@ObjectType()
class AccessPreview implements Preview {
  @Field(() => Boolean) widens!: boolean;
  @Field(() => [AccessChange], {
    description: 'On what the caller manages, and on the views, clones and shares that give its data.',
  })
  access!: AccessChange[];
  @Field(() => [String], { description: 'Those that making the change would give.' }) warnings!: string[];
  @Field(() => [MissingPrivilege], {
    description: 'For a grant, the USE privileges that would still be lacking.',
  })
  missing!: MissingPrivilege[];
  @Field(() => [String], {
    description:
      'Privileges granted, denied or revoked whose effect `access` does not show in full, such as CREATE CATALOG.',
  })
  uncompared!: string[];
}

@Resolves(() => AccessPreview)
export class AccessPreviewResolver {
  constructor(private readonly previews: Previews) {}

  @Query(() => AccessPreview, {
    complexity: COST.sweep,
    description:
      'Who would gain and lose from one change. It saves nothing, and is refused where the change would be.',
  })
  previewAccess(@CurrentCaller() caller: Caller, @Args() args: PreviewArgs): Promise<Preview> {
    return this.previews.of(caller, onlyChangeIn(args));
  }

  @Query(() => [String], {
    complexity: COST.heavy,
    description: 'The warnings of one change, or its error. It saves nothing.',
  })
  checkChange(@CurrentCaller() caller: Caller, @Args() args: PreviewArgs): Promise<string[]> {
    return this.previews.check(caller, onlyChangeIn(args));
  }
}
