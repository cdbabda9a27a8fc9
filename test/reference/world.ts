import type { Condition, Term } from './expression.js';

/** Everything that decides who sees what, as plain data. Objects refer to each other by dotted name. */
export interface World {
  readonly users: readonly User[];
  readonly groups: readonly Group[];
  /** Parents come before their children. */
  readonly securables: readonly Securable[];
  readonly grants: readonly Grant[];
  readonly filters: readonly Filter[];
  readonly masks: readonly Mask[];
  /** The rows of the one mapping table, whose columns are MAPPING_COLUMNS. */
  readonly mapping: readonly Row[];
}

export const MAPPING_TABLE = 'security.maps.assignments';
export const MAPPING_COLUMNS = { who: 'string', unit: 'string', level: 'long' } as const;

export type Scalar = string | number | null;
export type Cell = Scalar | Row;
export interface Row {
  readonly [column: string]: Cell;
}

/** A bare key has a null value. */
export type Tags = Readonly<Record<string, string | null>>;

export interface User {
  readonly kind: 'USER' | 'SERVICE PRINCIPAL';
  readonly name: string;
  readonly attributes: Readonly<Record<string, string>>;
}

/** `admins` may be among them. `everyone` never is. */
export interface Group {
  readonly name: string;
  readonly members: readonly string[];
}

interface Named {
  readonly name: string;
  readonly owner: string;
  readonly tags: Tags;
}

export interface Table extends Named {
  readonly kind: 'TABLE';
  readonly columns: readonly Column[];
  readonly partitionBy: readonly string[];
  /** The rows of each append. */
  readonly commits: readonly (readonly Row[])[];
}

export type Securable = Table | (Named & { readonly kind: 'CATALOG' | 'SCHEMA' | 'VOLUME' });

export interface Column {
  /** Dotted for a nested field. */
  readonly path: string;
  readonly type: 'string' | 'long' | 'struct';
  readonly fields: readonly Column[];
  readonly tags: Tags;
}

export interface Grant {
  readonly effect: 'GRANT' | 'DENY';
  readonly privilege: string;
  readonly on: string;
  readonly to: string;
}

export type TagTest =
  | { readonly op: 'tag'; readonly key: string; readonly value: string | null }
  | { readonly op: 'NOT' | 'column'; readonly test: TagTest }
  | { readonly op: 'AND' | 'OR'; readonly left: TagTest; readonly right: TagTest };

export interface Policy {
  readonly name: string;
  readonly on: string;
  readonly withTags: Tags;
  readonly when?: TagTest | undefined;
  readonly to?: readonly string[] | undefined;
  readonly except: readonly string[];
  /** The statements that make it, where they are not in Weir's own spelling. */
  readonly written?: readonly string[];
}

export interface Filter extends Policy {
  readonly restrictive: boolean;
  readonly condition: Condition;
}

export type Masking =
  | { readonly kind: 'HIDE' | 'NULL' | 'HASH' }
  | { readonly kind: 'REDACT'; readonly constant?: string }
  | { readonly kind: 'LAST'; readonly count: number }
  | { readonly kind: 'EXPRESSION'; readonly type: 'string' | 'long'; readonly term: Term };

export interface Mask extends Policy {
  /** Absent where the mask goes by tags. */
  readonly column?: string;
  readonly matchColumns?: TagTest | undefined;
  readonly masking: Masking;
}

export function tablesOf(world: World): Table[] {
  return world.securables.filter((securable) => securable.kind === 'TABLE');
}

/** The catalog, then the schema, as far as the object has them. */
export function containersOf(world: World, { name }: Securable): Securable[] {
  return world.securables.filter((other) => name.startsWith(`${other.name}.`));
}

/** The containers and the object itself, outermost first. */
export function chainOf(world: World, securable: Securable): Securable[] {
  return [...containersOf(world, securable), securable];
}

export function childrenOf(world: World, parent: Securable): Securable[] {
  return world.securables.filter((other) => containersOf(world, other).at(-1) === parent);
}

/** Columns and their nested fields. */
export function flatten(columns: readonly Column[]): Column[] {
  return columns.flatMap((column) => [column, ...flatten(column.fields)]);
}

export function lastPart(dotted: string): string {
  return dotted.slice(dotted.lastIndexOf('.') + 1);
}

export function cellAt(row: Row, path: string): Cell {
  return path.split('.').reduce<Cell>((cell, name) => (cell as Row | null)?.[name] ?? null, row);
}
