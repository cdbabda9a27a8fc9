import type { DataType, Field } from '#lib/expr';

/** A column, or a field nested in one. */
export interface Column {
  /** Made from physical names, so it survives a rename and is not shared with a later namesake. */
  readonly id: string;
  /** Logical names. An array's items are its `element`, and a map's values its `value`. */
  readonly path: readonly string[];
  readonly field: Field;
  /** Lies within an array or a map, so that one row holds many of it. */
  readonly repeated: boolean;
  readonly children: readonly Column[];
}

function childFieldsOf(type: DataType): readonly Field[] {
  if (type.kind === 'struct') return type.fields;
  if (type.kind === 'array') return [{ name: 'element', type: type.element, nullable: type.containsNull }];
  if (type.kind === 'map') return [{ name: 'value', type: type.value, nullable: type.valueContainsNull }];
  return [];
}

const WORD = /^\w+$/;

/** Most paths are one plain name, for which `JSON.stringify` takes several times as long. */
const jsonOf = (path: readonly string[]): string =>
  path.length === 1 && WORD.test(path[0]!) ? `["${path[0]}"]` : JSON.stringify(path);

function columnOf(field: Field, physicalParent: string[], parent: string[], repeated: boolean): Column {
  const physicalPath = [...physicalParent, (field.physicalName ?? field.name).toLowerCase()];
  const path = [...parent, field.name];
  const children = childFieldsOf(field.type).map((child) =>
    columnOf(child, physicalPath, path, repeated || field.type.kind !== 'struct'),
  );
  return { id: jsonOf(physicalPath), path, field, repeated, children };
}

/** Equal for paths that name the same column, since names ignore case. */
export function pathKey(path: readonly string[]): string {
  return jsonOf(path.map((name) => name.toLowerCase()));
}

/** Whether one path is the other or lies inside it. */
export function pathsOverlap(a: readonly string[], b: readonly string[]): boolean {
  const length = Math.min(a.length, b.length);
  return pathKey(a.slice(0, length)) === pathKey(b.slice(0, length));
}

/** The columns of one version of a table. */
export class ColumnTree {
  readonly roots: readonly Column[];
  /** Each column before those nested in it. */
  readonly all: readonly Column[];
  #ids: ReadonlyMap<string, Column> | undefined;
  #paths: ReadonlyMap<string, Column> | undefined;

  constructor(readonly fields: readonly Field[]) {
    const all: Column[] = [];
    const add = (column: Column): void => {
      all.push(column);
      column.children.forEach(add);
    };
    this.roots = fields.map((field) => columnOf(field, [], [], false));
    this.roots.forEach(add);
    this.all = all;
  }

  byId(id: string): Column | undefined {
    this.#ids ??= new Map(this.all.map((column) => [column.id, column]));
    return this.#ids.get(id);
  }

  byPath(path: readonly string[]): Column | undefined {
    this.#paths ??= new Map(this.all.map((column) => [pathKey(column.path), column]));
    return this.#paths.get(pathKey(path));
  }
}
