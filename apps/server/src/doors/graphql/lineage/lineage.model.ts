import { Field, ID, Int, ObjectType, registerEnumType } from '@nestjs/graphql';
import { EVIDENCE, toDot, toMermaid, type LineageGraph as Graph } from '#lib/lineage';
import { derived } from '../conventions/derived.js';
import { PageInfo } from '../conventions/paging.js';
import { BigIntScalar, DateTimeScalar } from '../conventions/scalars.js';

export function enumOf(
  name: string,
  values: readonly string[],
  description?: string,
): Record<string, string> {
  const members = Object.fromEntries(values.map((value) => [value, value]));
  registerEnumType(members, { name, description });
  return members;
}

export const Directions = enumOf('LineageDirection', ['UPSTREAM', 'DOWNSTREAM']);
export const Evidences = enumOf(
  'LineageEvidence',
  EVIDENCE,
  'What an edge rests on. Only WEIR is first-hand, and OBSERVED is a guess.',
);
const ColumnUses = enumOf(
  'ColumnUse',
  ['COPY', 'DIRECT', 'INDIRECT'],
  'COPY: the value as it is. DIRECT: computed from it. INDIRECT: it only filtered, joined, grouped or ordered.',
);
const NodeKinds = enumOf('LineageNodeKind', [
  'TABLE',
  'VIEW',
  'PATH',
  'TOPIC',
  'DASHBOARD',
  'DATASET',
  'DROPPED',
  'HIDDEN',
]);

@ObjectType({ description: 'A table, a view or something outside the catalog. A HIDDEN one has only an id.' })
export class LineageNode {
  @Field(() => ID, { description: "The same in every query. A table's or view's own id." }) id!: string;
  @Field(() => NodeKinds) kind!: string;
  @Field(() => String, { nullable: true, description: 'The full name, the path or the URI.' }) name?: string;
  @Field(() => String, { nullable: true }) owner?: string;
}

const LAST_VERSION = {
  nullable: true,
  description:
    'Where a question about versions meets a stream, one edge runs from its first micro-batch to this.',
};

@ObjectType({
  description: 'A source feeds a target. Unless a version was asked for, it shows the latest time.',
})
export class LineageEdge {
  @Field(() => LineageNode) source!: LineageNode;
  @Field(() => LineageNode) target!: LineageNode;
  @Field(() => Int) depth!: number;
  @Field(() => Evidences) evidence!: string;
  @Field(() => String, { nullable: true }) sourceColumn?: string;
  @Field(() => String, { nullable: true, description: 'Null too where the source column chose the rows.' })
  targetColumn?: string;
  @Field(() => ColumnUses, { nullable: true }) use?: string;
  @Field(() => BigIntScalar, { nullable: true }) sourceVersion?: number;
  @Field(() => BigIntScalar, { nullable: true }) targetVersion?: number;
  @Field(() => BigIntScalar, LAST_VERSION) lastSourceVersion?: number;
  @Field(() => BigIntScalar, LAST_VERSION) lastTargetVersion?: number;
  @Field(() => Boolean, { description: 'A version was not reported, and comes from the times of commits.' })
  versionsInferred!: boolean;
  @Field(() => String, { nullable: true, description: 'As its writer names it.' }) job?: string;
  @Field(() => String, {
    nullable: true,
    description:
      'The principal who ran, sent or declared it. For OBSERVED, the presumed writer, shown to auditors.',
  })
  reportedBy?: string;
  @Field(() => DateTimeScalar, { nullable: true }) time?: Date;
}

@ObjectType({ description: 'One page of edges, nearest first.' })
export class LineageGraph {
  @Field(() => LineageNode) start!: LineageNode;
  @Field(() => [LineageEdge]) edges!: LineageEdge[];
  @Field(() => [LineageNode], {
    description: 'The start, and the ends of these edges but for `guessedNodes`.',
    ...derived<Graph>(({ allNodes, guessed }) => allNodes.filter(({ id }) => !guessed.has(id))),
  })
  nodes!: LineageNode[];
  @Field(() => [LineageNode], {
    description: 'The ends that only a way with an OBSERVED edge has led to.',
    ...derived<Graph>(({ allNodes, guessed }) => allNodes.filter(({ id }) => guessed.has(id))),
  })
  guessedNodes!: LineageNode[];
  @Field(() => PageInfo) pageInfo!: PageInfo;
  @Field(() => String, derived<Graph>(toMermaid)) mermaid!: string;
  @Field(() => String, derived<Graph>(toDot)) dot!: string;
}

@ObjectType({ description: "Where a graph stops although the data's way does not." })
export class LineageGaps {
  @Field(() => [LineageNode], { description: 'Those from which more depth would lead on.' })
  cutOff!: LineageNode[];
  @Field(() => [LineageEdge], {
    description:
      'With `column`: the edges beside its way that name no columns, so that it may go along them.',
  })
  withoutColumns!: LineageEdge[];
}
