import { Field, ObjectType } from '@nestjs/graphql';
import type { MissingPrivilege as Missing } from '#lib/catalog';
import { SecurableRef } from '../namespace/target.js';

@ObjectType({ description: 'A privilege without which a grant is of no use to a principal.' })
export class MissingPrivilege implements Missing {
  @Field(() => String) principal!: string;
  @Field(() => String) privilege!: Missing['privilege'];
  @Field(() => SecurableRef) on!: SecurableRef;
  @Field(() => String, { nullable: true, description: 'Of `on`. Null where the caller may not see that.' })
  owner!: string | null;
  @Field(() => Boolean, { description: 'A deny takes it away, so no grant would help.' }) denied!: boolean;
  @Field(() => Boolean, { description: 'The caller manages `on`, and it is not denied.' }) mayGrant!: boolean;
}
