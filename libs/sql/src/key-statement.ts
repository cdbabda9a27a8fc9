import type { Name } from './statement.js';

/** An informational key. Without `references` it is a primary key. */
export interface KeyDefinition {
  readonly name?: string | undefined;
  readonly columns: readonly string[];
  /** Those of `columns` that are marked TIMESERIES. */
  readonly timeseries?: readonly string[] | undefined;
  readonly references?:
    { readonly table: Name; readonly columns?: readonly string[] | undefined } | undefined;
  readonly rely?: boolean | undefined;
}

/** `columns` are those of a foreign key. */
export type KeyChoice = 'PRIMARY KEY' | { readonly name: string } | { readonly columns: readonly string[] };

export interface KeyStatementFields {
  addKey: { readonly table: Name; readonly key: KeyDefinition };
  /** One that is named may be a CHECK constraint. */
  dropConstraint: {
    readonly table: Name;
    readonly constraint: KeyChoice;
    readonly ifExists: boolean;
    readonly cascade: boolean;
  };
}

export function withFullParent(key: KeyDefinition, fullName: (table: Name) => Name): KeyDefinition {
  const { references } = key;
  return references ? { ...key, references: { ...references, table: fullName(references.table) } } : key;
}
