import { Args, ArgsType, Field, Parent, Query, ResolveField } from '@nestjs/graphql';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import type { Dialect } from '#lib/expr';
import { type PrintedExpression, type ScanPlan as Plan, ScanPlanner } from '#lib/governed-read';
import { parseExpression, parseName, selectAll, type PointInTime } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { Resolves } from '../conventions/resolves.js';
import { BigIntScalar, DateTimeScalar } from '../conventions/scalars.js';
import { COST } from '../limits/cost.js';
import { FULL_NAME } from '../namespace/target.js';
import { Dialects, Expression, ScanPlan } from './scan-plan.model.js';

@ArgsType()
class ScanPlanArgs {
  @Field(() => String, FULL_NAME) table!: string;
  @Field(() => String, {
    nullable: true,
    description: 'By default, the caller. Another needs MANAGE or PLAN SCANS.',
  })
  principal?: string;
  @Field(() => BigIntScalar, { nullable: true }) version?: number;
  @Field(() => DateTimeScalar, { nullable: true }) timestamp?: Date;
  @Field(() => String, {
    nullable: true,
    description: "The reader's own condition, in SQL. It bears only on the file counts.",
  })
  where?: string;
}

@Resolves(() => Expression)
export class ScanPlanResolver {
  constructor(private readonly planner: ScanPlanner) {}

  @Query(() => ScanPlan, { complexity: COST.heavy })
  async scanPlan(@CurrentCaller() caller: Caller, @Args() args: ScanPlanArgs): Promise<Plan> {
    const where = args.where === undefined ? undefined : parseExpression(args.where);
    const query = selectAll({ kind: 'table', name: parseName(args.table), asOf: pointInTimeOf(args) }, where);
    const [plan, second] = await this.planner.plan(caller, query, args.principal);
    if (plan && 'version' in plan && !second) return plan;
    throw new WeirError('NOT_SUPPORTED', 'A scan plan is of one stored table', {
      suggestion: 'Use EXPLAIN.',
    });
  }

  @ResolveField(() => String, {
    description: 'Holds the hash key only for a caller with PLAN SCANS, and a placeholder otherwise.',
  })
  sql(
    @Parent() expression: PrintedExpression,
    @Args('dialect', { type: () => Dialects }) dialect: Dialect,
  ): string {
    return expression.sql(dialect);
  }
}

function pointInTimeOf({ version, timestamp }: ScanPlanArgs): PointInTime | undefined {
  if (version === undefined)
    return timestamp && { timestamp: parseExpression(`TIMESTAMP '${timestamp.toISOString()}'`) };
  if (timestamp) throw new WeirError('INVALID_ARGUMENT', 'Give a version or a timestamp, not both');
  return { version };
}
