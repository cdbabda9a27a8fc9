import { typeName, type Field } from '#lib/expr';
import { ColumnTree, type Column } from '#lib/policy';
import { formatName } from '#lib/sql';

export const SCHEMA_CHANGES = [
  'ADDED',
  'DROPPED',
  'RENAMED',
  'RETYPED',
  'MADE_NULLABLE',
  'MADE_REQUIRED',
] as const;

export interface SchemaChange {
  readonly kind: (typeof SCHEMA_CHANGES)[number];
  readonly columnId: string;
  readonly column: string;
  readonly type: string;
  /** The earlier name or type. */
  readonly was?: string | undefined;
}

/** A nested type is named by its kind alone, since its fields have changes of their own and may be hidden. */
const typeOf = ({ field, children }: Column): string =>
  children.length > 0 ? field.type.kind.toUpperCase() : typeName(field.type);

/** Columns are matched by physical name, which tells a rename from a drop and an addition. */
export function schemaChanges(before: readonly Field[], after: readonly Field[]): SchemaChange[] {
  const [old, current] = [new ColumnTree(before), new ColumnTree(after)];
  const change = (kind: SchemaChange['kind'], column: Column, was?: string): SchemaChange => ({
    kind,
    columnId: column.id,
    column: formatName(column.path),
    type: typeOf(column),
    was,
  });
  const changes = old.all.filter(({ id }) => !current.byId(id)).map((column) => change('DROPPED', column));
  for (const column of current.all) {
    const earlier = old.byId(column.id);
    if (!earlier) {
      changes.push(change('ADDED', column));
      continue;
    }
    if (earlier.field.name !== column.field.name)
      changes.push(change('RENAMED', column, formatName(earlier.path)));
    if (typeOf(earlier) !== typeOf(column)) changes.push(change('RETYPED', column, typeOf(earlier)));
    if (earlier.field.nullable !== column.field.nullable)
      changes.push(change(column.field.nullable ? 'MADE_NULLABLE' : 'MADE_REQUIRED', column));
  }
  return changes;
}
