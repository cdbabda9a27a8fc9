import { ArgsType, Field, InputType, Int, OmitType } from '@nestjs/graphql';
import { parseAddress, type Direction, type Endpoint, type Evidence } from '#lib/lineage';
import { parseName } from '#lib/sql';
import { PageArgs } from '../conventions/paging.js';
import { BigIntScalar, DateTimeScalar } from '../conventions/scalars.js';
import { COLUMN_PATH } from '../namespace/target.js';
import { Directions, Evidences } from './lineage.model.js';

export const DATASET = { description: 'The full name of a table or view, a path, or a URI.' };

@InputType({ description: 'A dataset, or one of its columns.' })
export class LineageEndpoint {
  @Field(() => String, DATASET) name!: string;
  @Field(() => String, COLUMN_PATH) column?: string;
}

export function endpointOf({ name, column }: LineageEndpoint): Endpoint {
  return { address: parseAddress(name), column: column === undefined ? undefined : parseName(column) };
}

@ArgsType()
export class WalkArgs extends PageArgs {
  @Field(() => String, COLUMN_PATH) column?: string;
  @Field(() => BigIntScalar, { nullable: true, description: 'Follows only what read or wrote this version.' })
  version?: number;
  @Field(() => Boolean, {
    defaultValue: false,
    description: 'With `version`: also later versions downstream, or earlier ones upstream.',
  })
  cumulative?: boolean;
  @Field(() => Int, { nullable: true, description: 'From 1 to 100, which is the default.' }) depth?: number;
  @Field(() => [Evidences], { nullable: true }) evidence?: Evidence[];
  @Field(() => DateTimeScalar, { nullable: true, description: 'Inclusive.' }) since?: Date;
  @Field(() => DateTimeScalar, { nullable: true, description: 'Exclusive.' }) until?: Date;
  @Field(() => Boolean, { defaultValue: false, description: 'With `column`: also INDIRECT use.' })
  indirect?: boolean;
}

@ArgsType()
export class LineageArgs extends WalkArgs {
  @Field(() => String, DATASET) name!: string;
  @Field(() => Directions) direction!: Direction;
}

@ArgsType()
export class GapsArgs extends OmitType(LineageArgs, ['first', 'after'], ArgsType) {}

@ArgsType()
export class EndpointsArgs {
  @Field(() => LineageEndpoint) from!: LineageEndpoint;
  @Field(() => LineageEndpoint) to!: LineageEndpoint;
}

@ArgsType()
export class PathArgs extends EndpointsArgs {
  @Field(() => [Evidences], { nullable: true }) evidence?: Evidence[];
  @Field(() => Boolean, { defaultValue: false }) indirect?: boolean;
}
