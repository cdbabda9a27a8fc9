import type { Syntax } from '../syntax.js';

type Part = Readonly<Record<string, unknown>>;

const LEAVES = new Set(['type', 'position', 'definition']);

const isPart = (value: unknown): value is Part =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/**
 * Replaces the expressions of one kind anywhere in an expression, a query or a statement, innermost first. What holds
 * no change keeps its identity. It does not enter the bodies of functions.
 */
export function mapSyntax<Tree, Kind extends Syntax['kind']>(
  tree: Tree,
  kinds: readonly Kind[],
  replace: (syntax: Syntax & { readonly kind: Kind }) => Syntax,
): Tree {
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) {
      const items = value.map(visit);
      return items.every((item, place) => item === value[place]) ? value : items;
    }
    if (!isPart(value)) return value;
    let part = value;
    if (value.kind !== 'literal') {
      for (const key in value) {
        const child = LEAVES.has(key) ? value[key] : visit(value[key]);
        if (child !== value[key]) part = { ...part, [key]: child };
      }
    }
    return kinds.includes(part.kind as Kind) ? replace(part as Syntax & { kind: Kind }) : part;
  };
  return visit(tree) as Tree;
}

/** For text that stands in for a part of a statement, so that errors point at that part. */
export function withoutPositions<Tree>(tree: Tree): Tree {
  if (Array.isArray(tree)) return tree.map(withoutPositions) as Tree;
  if (!isPart(tree)) return tree;
  const kept = Object.entries(tree).filter(([key]) => key !== 'position');
  return Object.fromEntries(kept.map(([key, value]) => [key, withoutPositions(value)])) as Tree;
}
