import type { SchemaElement } from 'hyparquet';

export interface SchemaNode {
  readonly element: SchemaElement;
  readonly children: readonly SchemaNode[];
  /** The definition level from which this node is present. */
  readonly definition: number;
  readonly repetition: number;
  /** Where the node's first column stands in a row group. */
  readonly firstColumn: number;
}

export function schemaTree(elements: readonly SchemaElement[]): SchemaNode {
  let next = 0;
  let columns = 0;
  const build = (parent?: Pick<SchemaNode, 'definition' | 'repetition'>): SchemaNode => {
    const element = elements[next++];
    if (!element) throw new Error('its schema is incomplete');
    const levels = {
      definition: parent ? parent.definition + Number(element.repetition_type !== 'REQUIRED') : 0,
      repetition: parent ? parent.repetition + Number(element.repetition_type === 'REPEATED') : 0,
    };
    const firstColumn = columns;
    if (element.type && !element.num_children) columns++;
    const children: SchemaNode[] = [];
    while (children.length < (element.num_children ?? 0)) children.push(build(levels));
    return { element, children, firstColumn, ...levels };
  };
  return build();
}

export function childNamed(node: SchemaNode, name: string): SchemaNode | undefined {
  return node.children.find((child) => child.element.name === name);
}

export function leavesOf(node: SchemaNode): SchemaNode[] {
  if (node.children.length > 0) return node.children.flatMap(leavesOf);
  return node.element.type ? [node] : [];
}
