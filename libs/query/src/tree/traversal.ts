import { unreachable } from '#lib/errors';
import { and, isTrue, type Expr } from '#lib/expr';
import { idsIn, idsOf, refTo } from './expressions.js';
import type { Call, Column, Relation, RelationOf, Value } from './relation.js';

const outputs = new WeakMap<Relation, readonly Column[]>();

/** The columns that a relation gives. */
export function outputOf(relation: Relation): readonly Column[] {
  if (!outputs.has(relation)) outputs.set(relation, findOutput(relation));
  return outputs.get(relation)!;
}

function findOutput(relation: Relation): readonly Column[] {
  switch (relation.kind) {
    case 'scan':
    case 'values':
    case 'set':
      return relation.columns;
    case 'project':
      return relation.values.map(({ column }) => column);
    case 'join':
      return [...outputOf(relation.left), ...(keepsRight(relation) ? outputOf(relation.right) : [])];
    case 'aggregate':
      return [...relation.keys, ...relation.calls.map(({ column }) => column)];
    case 'window':
      return [...outputOf(relation.input), ...relation.calls.map(({ column }) => column)];
    case 'subquery':
      return [...outputOf(relation.input), relation.column];
    case 'explode':
      return [
        ...outputOf(relation.input),
        ...(relation.position ? [relation.position] : []),
        ...relation.columns,
      ];
    default:
      return outputOf(relation.input);
  }
}

export const keepsRight = ({ type }: Pick<RelationOf<'join'>, 'type'>): boolean =>
  type !== 'semi' && type !== 'anti';

export function inputsOf(relation: Relation): Relation[] {
  if (relation.kind === 'join') return [relation.left, relation.right];
  if (relation.kind === 'set') return relation.operands.map((operand) => operand.relation);
  if (relation.kind === 'subquery') return [relation.input, relation.query.relation];
  return 'input' in relation ? [relation.input] : [];
}

/** Every node, inputs first. */
export function nodesOf(relation: Relation, found: Relation[] = []): Relation[] {
  for (const input of inputsOf(relation)) nodesOf(input, found);
  found.push(relation);
  return found;
}

export const scansOf = (relation: Relation): RelationOf<'scan'>[] =>
  nodesOf(relation).filter((node) => node.kind === 'scan');

export const expressionsOfValue = ({ expr, failure }: Value): Expr[] =>
  failure ? [expr, failure.when] : [expr];

/** Those that only divide and order the rows that a call sees. */
export const arrangingOf = ({ orderBy, over }: Call): Expr[] => [
  ...(over?.partitionBy ?? []),
  ...[...orderBy, ...(over?.orderBy ?? [])].map(({ expr }) => expr),
];

export const argumentsOf = ({ args, filter }: Call): readonly Expr[] => (filter ? [...args, filter] : args);

/** All that a node itself reads. */
export function expressionsOf(relation: Relation): Expr[] {
  const ofCall = (call: Call): Expr[] => [...argumentsOf(call), ...arrangingOf(call)];
  switch (relation.kind) {
    case 'scan':
      return [relation.where];
    case 'values':
      return relation.rows.flat().flatMap(expressionsOfValue);
    case 'project':
      return relation.values.flatMap(expressionsOfValue);
    case 'filter':
    case 'join':
      return [relation.condition];
    case 'aggregate':
      return [...relation.keys.map(refTo), ...relation.calls.flatMap(ofCall)];
    case 'window':
      return relation.calls.flatMap(ofCall);
    case 'subquery':
      return [...relation.operands, ...relation.query.columns.map(refTo)];
    case 'explode':
      return [relation.operand];
    case 'set':
      return relation.operands.flatMap(({ columns }) => columns.map(refTo));
    case 'sort':
      return relation.keys.map(({ expr }) => expr);
    case 'limit':
    case 'view':
      return [];
    default:
      return unreachable(relation);
  }
}

/** The ids of the columns that a subquery takes from the queries around it. */
export function outerIdsOf(relation: Relation): string[] {
  const nodes = nodesOf(relation);
  const own = idsOf(nodes.flatMap(outputOf));
  return nodes
    .flatMap(expressionsOf)
    .flatMap(idsIn)
    .filter((id) => !own.has(id));
}

export function filtered(input: Relation, conditions: readonly Expr[]): Relation {
  const open = conditions.filter((condition) => !isTrue(condition));
  return open.length === 0 ? input : { kind: 'filter', input, condition: and(...open) };
}
