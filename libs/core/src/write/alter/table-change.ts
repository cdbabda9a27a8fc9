import type { DataType, Field } from '#lib/expr';
import type { Properties } from '../definition/table-properties.js';

export type ColumnPosition = 'first' | { readonly after: string };

/** A path leads through structs, and by `element`, `key` and `value` through arrays and maps. */
type Path = readonly string[];

export type ColumnChange =
  | {
      readonly kind: 'addColumn';
      readonly parent?: Path;
      readonly field: Field;
      readonly position?: ColumnPosition;
    }
  | { readonly kind: 'dropColumn'; readonly column: Path; readonly ifExists?: boolean }
  | { readonly kind: 'renameColumn'; readonly column: Path; readonly to: string }
  | { readonly kind: 'setColumnType'; readonly column: Path; readonly type: DataType }
  | { readonly kind: 'setNullable'; readonly column: Path; readonly nullable: boolean }
  | { readonly kind: 'setColumnComment'; readonly column: Path; readonly comment: string | undefined }
  | { readonly kind: 'moveColumn'; readonly column: Path; readonly position: ColumnPosition };

export type TableChange =
  | ColumnChange
  | { readonly kind: 'addConstraint'; readonly name: string; readonly check: string }
  | { readonly kind: 'dropConstraint'; readonly name: string; readonly ifExists?: boolean }
  | { readonly kind: 'setProperties'; readonly properties: Properties }
  | { readonly kind: 'unsetProperties'; readonly names: readonly string[]; readonly ifExists?: boolean }
  | { readonly kind: 'setDescription'; readonly description: string | undefined };
