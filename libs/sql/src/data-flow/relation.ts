import type { Name } from '../statement.js';
import { usedAs, type Usage } from './uses.js';

export interface TableReference {
  readonly name: Name;
  readonly version?: number | undefined;
  /** It is the table that an UPDATE, a DELETE or a MERGE changes. */
  readonly isTarget?: true;
}

export interface Origin extends Usage {
  readonly table: TableReference;
  /** A column, then any fields nested in it. */
  readonly path: Name;
}

export interface Output {
  /** Empty where the query gives it none. */
  readonly name: string;
  readonly origins: readonly Origin[];
}

/** Stands for any number of columns whose names are not known. */
export interface Unknown {
  originsOf(name: string): readonly Origin[];
}

export interface Relation {
  readonly columns: readonly (Output | Unknown)[];
  /** What decided which rows it has. */
  readonly rows: readonly Origin[];
}

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
export const isKnown = (column: Output | Unknown): column is Output => 'name' in column;

export const weakened = (origins: readonly Origin[], usage: Usage): Origin[] =>
  origins.map((origin) => usedAs(origin, usage));

/** Keeps a chain of queries that each use the one before twice from doubling at every step. */
export function distinct(origins: readonly Origin[]): Origin[] {
  const keyOf = ({ table, path, use, reveals }: Origin): string =>
    JSON.stringify([table, path, use, reveals]).toLowerCase();
  return [...new Map(origins.map((origin) => [keyOf(origin), origin])).values()];
}

export function nestedIn(origins: readonly Origin[], fields: Name): readonly Origin[] {
  if (fields.length === 0) return origins;
  return origins.map((origin) =>
    origin.use === 'COPY' ? { ...origin, path: [...origin.path, ...fields] } : origin,
  );
}

/** Undefined where no column has the name, and 'unclear' where several have it or may have it. */
export function findColumn(
  columns: Relation['columns'],
  name: string,
): { origins: readonly Origin[]; certain: boolean } | 'unclear' | undefined {
  const known = columns.filter((column) => isKnown(column) && sameName(column.name, name));
  const [found, second] = known.length > 0 ? known : columns.filter((column) => !isKnown(column));
  if (second) return 'unclear';
  if (!found) return undefined;
  return isKnown(found)
    ? { origins: found.origins, certain: true }
    : { origins: found.originsOf(name), certain: false };
}

/** The leading columns, whose places are certain. */
export function placed({ columns }: Relation): Output[] {
  const end = columns.findIndex((column) => !isKnown(column));
  return columns.slice(0, end < 0 ? undefined : end).filter(isKnown);
}

export function renamed(relation: Relation, names: readonly string[] | undefined): Relation {
  if (!names) return relation;
  const outputs = placed(relation);
  return { ...relation, columns: names.map((name, at) => ({ name, origins: outputs[at]?.origins ?? [] })) };
}

export function without(columns: Relation['columns'], names: readonly string[]): Relation['columns'] {
  if (names.length === 0) return columns;
  const kept = (name: string): boolean => !names.some((other) => sameName(name, other));
  return columns.flatMap((column): Relation['columns'] => {
    if (isKnown(column)) return kept(column.name) ? [column] : [];
    return [{ originsOf: (name) => (kept(name) ? column.originsOf(name) : []) }];
  });
}
