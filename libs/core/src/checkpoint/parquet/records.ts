import type { Column } from './column.js';
import { Cursor } from './cursor.js';
import type { RowGroup } from './row-groups.js';
import { leavesOf, type SchemaNode } from './schema-tree.js';

/** Turns a column's value, given by its number, into a JavaScript value. */
export type ValueReader = (column: Column) => (value: number) => unknown;

type Read = () => unknown;

/** Text, Booleans and numbers, as JSON.parse would give them, but with a bigint where a number would round. */
const plainValues: ValueReader = (column) => {
  switch (column.leaf.element.type) {
    case 'BOOLEAN':
      return (value) => column.bytes[column.starts[value]!] === 1;
    case 'INT32':
    case 'INT64':
      return (value) => {
        const integer = column.integerAt(value);
        return Number.isSafeInteger(integer) ? integer : column.bytesAt(value).readBigInt64LE();
      };
    default:
      return (value) => column.textAt(value);
  }
};

/**
 * Assembles a node's structs, lists and maps into objects and arrays. The result must be called with rising
 * rows, and with every row in which the node is not null.
 */
export function recordReader(
  group: RowGroup,
  top: SchemaNode,
  values: ValueReader = plainValues,
): (row: number) => unknown {
  const cursors = new Map(leavesOf(top).map((leaf) => [leaf, new Cursor(group.column(leaf))]));

  /** Adds a node's nulls or repetitions to a reader of its content. */
  const occurrences = (node: SchemaNode, read: Read): Read => {
    const own = leavesOf(node).map((leaf) => cursors.get(leaf)!);
    const [first] = own;
    if (!first) return () => null;
    const isRepeated = node.element.repetition_type === 'REPEATED';
    return () => {
      if (first.definition < node.definition) {
        for (const cursor of own) cursor.next();
        return isRepeated ? [] : null;
      }
      if (!isRepeated) return read();
      const items = [read()];
      while (first.repetition === node.repetition) items.push(read());
      return items;
    };
  };

  const reader = (node: SchemaNode): Read => occurrences(node, content(node));

  const content = (node: SchemaNode): Read => {
    const cursor = cursors.get(node);
    if (cursor) {
      const valueAt = values(cursor.column);
      return () => valueAt(cursor.next());
    }
    const [inner] = node.children;
    if (node.children.length === 1 && inner?.element.repetition_type === 'REPEATED') {
      const [first, second] = inner.children.map(reader);
      // Older writers repeat the element itself, with no group around it.
      if (!first) return reader(inner);
      if (!second) return occurrences(inner, first);
      const entries = occurrences(inner, () => [first(), second()]);
      return () => Object.fromEntries(entries() as [string, unknown][]);
    }
    const fields = node.children.map((child) => [child.element.name, reader(child)] as const);
    return () => Object.fromEntries(fields.map(([name, read]) => [name, read()]));
  };

  const read = reader(top);
  const all = [...cursors.values()];
  return (row) => {
    for (const cursor of all) cursor.seek(row);
    return read();
  };
}
