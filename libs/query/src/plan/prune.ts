import { idsIn } from '../tree/expressions.js';
import type { Column, Relation } from '../tree/relation.js';
import { expressionsOf } from '../tree/traversal.js';

/** The relation without the columns that nothing reads. `needed` gains the ids that what is left of it reads. */
export function prune(relation: Relation, needed: Set<string>): Relation {
  const node = trimmed(relation, ({ id }) => needed.has(id));
  if (node !== relation && 'input' in relation && node === relation.input) return prune(node, needed);
  for (const id of expressionsOf(node).flatMap(idsIn)) needed.add(id);
  // What may name the columns of another input goes first.
  switch (node.kind) {
    case 'join': {
      const right = prune(node.right, needed);
      return { ...node, right, left: prune(node.left, needed) };
    }
    case 'subquery': {
      const query = { ...node.query, relation: prune(node.query.relation, needed) };
      return { ...node, query, input: prune(node.input, needed) };
    }
    case 'set':
      return {
        ...node,
        operands: node.operands.map((each) => ({ ...each, relation: prune(each.relation, needed) })),
      };
    default:
      return 'input' in node ? { ...node, input: prune(node.input, needed) } : node;
  }
}

function trimmed(relation: Relation, isNeeded: (column: Column) => boolean): Relation {
  const kept = <T extends { column: Column }>(all: readonly T[]): T[] =>
    all.filter(({ column }) => isNeeded(column));
  const placed = <T>(all: readonly T[], columns: readonly Column[]): T[] =>
    all.filter((_, i) => isNeeded(columns[i]!));
  switch (relation.kind) {
    case 'scan': {
      const tested = new Set(idsIn(relation.where));
      return {
        ...relation,
        columns: relation.columns.filter((column) => isNeeded(column) || tested.has(column.id)),
      };
    }
    case 'values': {
      const { columns, rows } = relation;
      return {
        ...relation,
        columns: columns.filter(isNeeded),
        rows: rows.map((row) => placed(row, columns)),
      };
    }
    case 'project':
      return { ...relation, values: kept(relation.values) };
    case 'aggregate':
      return { ...relation, calls: kept(relation.calls) };
    case 'window':
      return kept(relation.calls).length > 0 ? { ...relation, calls: kept(relation.calls) } : relation.input;
    case 'subquery':
      return isNeeded(relation.column) ? relation : relation.input;
    case 'set': {
      if (relation.operator !== 'union' || !relation.all) return relation;
      const operands = relation.operands.map((each) => ({
        ...each,
        columns: placed(each.columns, relation.columns),
      }));
      return { ...relation, columns: relation.columns.filter(isNeeded), operands };
    }
    default:
      return relation;
  }
}
