import {
  and,
  conjunctsOf,
  digest,
  isBounded,
  isFloating,
  isTrue,
  simplifyPredicate,
  termsOf,
  type Expr,
} from '#lib/expr';
import { idOf, idsIn, idsOf, refTo, substituted, weightOf } from '../tree/expressions.js';
import type { Column, Relation, RelationOf } from '../tree/relation.js';
import { filtered, inputsOf, outputOf } from '../tree/traversal.js';
import { canFail } from './failures.js';

/** How many terms a condition may gain by passing through one projection. */
const MOST_GROWTH = 50;

/** The weight of the conditions that enter a relation, times its nodes: each of those may get a copy. */
const MOST_WORK = 2_000_000;

const sizes = new WeakMap<Relation, number>();

function sizeOf(relation: Relation): number {
  if (!sizes.has(relation))
    sizes.set(
      relation,
      inputsOf(relation).reduce((total, input) => total + sizeOf(input), 1),
    );
  return sizes.get(relation)!;
}

/** Those that read no other columns, and the rest. */
function split(conditions: readonly Expr[], columns: readonly Column[]): [Expr[], Expr[]] {
  if (conditions.length === 0) return [[], []];
  const ids = idsOf(columns);
  const parts: [Expr[], Expr[]] = [[], []];
  for (const condition of conditions)
    parts[idsIn(condition).every((id) => ids.has(id)) ? 0 : 1].push(condition);
  return parts;
}

const partsOf = (condition: Expr): Expr[] => conjunctsOf(condition).filter((part) => !isTrue(part));

/**
 * Moves conditions into the scans, where they skip files. The engine would move them too, but only once the files
 * have been chosen and fetched. No condition can fail, so it does not matter which rows one meets.
 */
export function pushDown(relation: Relation, conditions: readonly Expr[] = []): Relation {
  // Those of a correlated subquery stay where they are.
  const [own, correlated] = split(conditions, outputOf(relation));
  let room = MOST_WORK / sizeOf(relation);
  const [entering, staying]: [Expr[], Expr[]] = [[], correlated];
  for (const condition of own) {
    const weight = weightOf(condition);
    (weight <= room ? entering : staying).push(condition);
    if (weight <= room) room -= weight;
  }
  return filtered(pushInto(relation, entering), staying);
}

function pushInto(relation: Relation, conditions: readonly Expr[]): Relation {
  const through = (
    node: Extract<Relation, { input: Relation }>,
    columns: readonly Column[] | undefined,
  ): Relation => {
    const [passing, staying] = columns ? split(conditions, columns) : [[], conditions];
    return filtered({ ...node, input: pushDown(node.input, passing) }, staying);
  };
  switch (relation.kind) {
    case 'scan':
      return { ...relation, where: simplifyPredicate(and(relation.where, ...conditions)) };
    case 'values':
      return filtered(relation, conditions);
    case 'filter':
      return pushDown(relation.input, [...partsOf(relation.condition), ...conditions]);
    case 'project':
      return intoProjection(relation, conditions);
    case 'join':
      return intoJoin(relation, conditions);
    case 'aggregate':
      return through(relation, relation.keys.length > 0 && !relation.sets ? relation.keys : undefined);
    case 'window': {
      const dividesAll = ({ id }: Column): boolean =>
        relation.calls.every(({ over }) => over?.partitionBy.some((key) => idOf(key) === id));
      return through(relation, outputOf(relation.input).filter(dividesAll));
    }
    case 'subquery': {
      const query = { ...relation.query, relation: pushDown(relation.query.relation) };
      return through({ ...relation, query }, outputOf(relation.input));
    }
    case 'set': {
      const places = new Map(relation.columns.map(({ id }, place) => [id, place]));
      const operands = relation.operands.map(({ relation: input, columns }) => {
        const own = conditions.map((condition) =>
          substituted(condition, (id) => refTo(columns[places.get(id)!]!)),
        );
        return { columns, relation: pushDown(input, own) };
      });
      return { ...relation, operands };
    }
    case 'limit':
      return through(relation, undefined);
    case 'view':
      // Otherwise the reader could choose which of the view's hidden rows reach what can fail.
      return through(relation, canFail(relation.input) ? undefined : outputOf(relation.input));
    default:
      return through(relation, outputOf(relation.input));
  }
}

function intoProjection(project: RelationOf<'project'>, conditions: readonly Expr[]): Relation {
  const values = new Map(project.values.map(({ column, expr }) => [column.id, expr]));
  const [passing, staying]: [Expr[], Expr[]] = [[], []];
  for (const condition of conditions) {
    const inlined = substituted(condition, (id) => values.get(id));
    if (isBounded(inlined) && termsOf(inlined) <= termsOf(condition) + MOST_GROWTH) passing.push(inlined);
    else staying.push(condition);
  }
  const parts = passing.flatMap((condition) => partsOf(simplifyPredicate(condition)));
  return filtered({ ...project, input: pushDown(project.input, parts) }, staying);
}

function intoJoin(join: RelationOf<'join'>, conditions: readonly Expr[]): Relation {
  const { type, lateral } = join;
  let [above, on] =
    type === 'inner'
      ? [[], [...partsOf(join.condition), ...conditions]]
      : [conditions, partsOf(join.condition)];
  const taken = (side: Relation, isPreserved: boolean): Expr[] => {
    if (type === 'full') return [];
    // A side whose unmatched rows are kept takes the conditions from above, and the other those of ON.
    const [passing, staying] = split(isPreserved ? above : on, outputOf(side));
    if (isPreserved) above = staying;
    else on = staying;
    return passing;
  };
  const ofLeft = taken(join.left, type !== 'inner' && type !== 'right');
  const ofRight = taken(join.right, type === 'right');
  if (lateral) [above, on] = [[...above, ...on], []];
  const toLeft = type === 'inner' || type === 'right' ? implied(ofRight, on, join.left) : [];
  const toRight = type === 'right' ? [] : implied(ofLeft, on, join.right);
  const distinct = (all: readonly Expr[]): Expr[] => [
    ...new Map(all.map((each) => [digest(each), each])).values(),
  ];
  const left = pushDown(join.left, distinct([...ofLeft, ...toLeft]));
  const right = pushDown(join.right, distinct([...ofRight, ...toRight]));
  return filtered({ ...join, left, right, condition: and(...on) }, above);
}

/** What conditions on one side's key say about the other side's. */
function implied(conditions: readonly Expr[], on: readonly Expr[], side: Relation): Expr[] {
  const ids = idsOf(outputOf(side));
  const equal = new Map<string | undefined, Expr>();
  for (const each of on) {
    // 0.0 equals -0.0, and a condition can tell them apart.
    if (each.kind !== 'compare' || each.operator !== '=' || isFloating(each.left.type)) continue;
    const [here, there] = ids.has(idOf(each.left) ?? '') ? [each.left, each.right] : [each.right, each.left];
    if (ids.has(idOf(here) ?? '')) equal.set(idOf(there), here);
  }
  return conditions
    .filter((condition) => idsIn(condition).every((id) => equal.has(id)))
    .map((condition) => substituted(condition, (id) => equal.get(id)));
}
