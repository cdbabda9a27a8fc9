import { walkSyntax, type Syntax, type SyntaxOf } from '#lib/expr';
import { usageOfArgument, USAGES, usedAs, type Usage } from './uses.js';

/** A part of an expression that reads columns. */
export interface Reading {
  readonly syntax: SyntaxOf<'name' | 'star' | 'subquery' | 'inSubquery' | 'exists'>;
  readonly usage: Usage;
}

/** A part of an expression and how it is used there: not at all, if it has no usage. */
type Part = readonly [Syntax | undefined, Usage | undefined];

interface Ancestor {
  readonly usageOf: (part: Syntax) => Usage | undefined;
  /** The parameters of the lambdas around it, which are not columns. */
  readonly variables: readonly string[];
}

/** These give one of the values that WITHIN GROUP orders. */
const OF_ORDERED_VALUES = /^(percentile_(cont|disc)|mode)$/i;

const known = new WeakMap<Syntax, Reading[]>();

export function readingsOf(root: Syntax): readonly Reading[] {
  if (!known.has(root)) known.set(root, findReadings(root));
  return known.get(root)!;
}

function findReadings(root: Syntax): Reading[] {
  const readings: Reading[] = [];
  const ancestors: (Ancestor | undefined)[] = [{ usageOf: () => USAGES.copied, variables: [] }];
  walkSyntax(root, (syntax, depth) => {
    const parent = ancestors[depth - 1];
    const usage = parent?.usageOf(syntax);
    ancestors[depth] = undefined;
    if (!parent || !usage) return;
    const bound = syntax.kind === 'lambda' ? syntax.parameters.map((name) => name.toLowerCase()) : [];
    const variables = bound.length > 0 ? [...parent.variables, ...bound] : parent.variables;
    const isColumn = syntax.kind === 'name' && !variables.includes(syntax.parts[0]!.toLowerCase());
    if (isColumn) readings.push({ syntax, usage });
    else if (syntax.kind === 'star' || 'query' in syntax)
      readings.push({ syntax, usage: usedAs(usage, USAGES.computed) });
    const parts = new Map(partsOf(syntax));
    // What stands in a subquery is traced with that query's own names.
    const otherwise = 'query' in syntax ? undefined : USAGES.computed;
    const usageOf = (part: Syntax): Usage | undefined => {
      const own = parts.has(part) ? parts.get(part) : otherwise;
      return own && usedAs(usage, own);
    };
    ancestors[depth] = { usageOf, variables };
  });
  return readings;
}

/** Those that are not simply operands. */
function partsOf(syntax: Syntax): Part[] {
  if (syntax.kind === 'call') return partsOfCall(syntax);
  if (syntax.kind === 'inSubquery') return [[syntax.operand, USAGES.computed]];
  const tests = syntax.kind === 'case' ? [syntax.operand, ...syntax.branches.map(({ when }) => when)] : [];
  return tests.map((test) => [test, USAGES.tested]);
}

function partsOfCall({ name, args, filter, withinGroup = [], over }: SyntaxOf<'call'>): Part[] {
  const [first] = args;
  const countsRows = /^count$/i.test(name) && first?.kind === 'star' && !first.qualifier;
  const ordered = OF_ORDERED_VALUES.test(name) ? USAGES.computed : USAGES.choosing;
  const choosing = [
    filter,
    ...(over?.partitionBy ?? []),
    ...(over?.orderBy ?? []).map((key) => key.expression),
  ];
  return [
    ...args.map((arg, place): Part => [
      arg,
      countsRows && place === 0 ? undefined : usageOfArgument(name, place),
    ]),
    ...withinGroup.map(({ expression }): Part => [expression, ordered]),
    ...choosing.map((part): Part => [part, USAGES.choosing]),
  ];
}
