import { Types, type Field } from '#lib/expr';
import { ADMINS_ID, ColumnTree, EVERYONE_ID, type PrincipalKind, type SecurableKind } from '#lib/policy';
import { planFiles, World, type Plan, type PrincipalRow, type SourceFile, type State } from './index.js';

const { string, long, date } = Types;
const fieldsOf = (types: Record<string, Field['type']>): Field[] =>
  Object.entries(types).map(([name, type]) => ({ name, type, nullable: true }));

const TABLES = {
  'c.s.people': fieldsOf({
    id: long,
    email: string,
    country: string,
    day: date,
    home: { kind: 'struct', fields: fieldsOf({ city: string, zip: long }) },
  }),
  'c.s.units': fieldsOf({ who: string, country: string }),
};

function principal(kind: PrincipalKind, name: string, id = name, attributes = {}): PrincipalRow {
  return { id, name, kind, source: 'LOCAL', active: true, userName: name, attributes };
}

/** A state in which every id is the object's name, and nothing is granted. */
export const OFFICE: State = {
  revision: 1,
  principals: [
    principal('GROUP', 'admins', ADMINS_ID),
    principal('GROUP', 'everyone', EVERYONE_ID),
    principal('USER', 'admin'),
    principal('USER', 'ana', 'ana', { country: 'NO' }),
    principal('USER', 'bo'),
    principal('USER', '007'),
    principal('SERVICE PRINCIPAL', 'etl'),
    principal('RECIPIENT', 'partner'),
  ],
  members: [{ groupId: ADMINS_ID, memberId: 'admin', fromClaims: false }],
  objects: ['c', 'c.s', ...Object.keys(TABLES), 'other'].map((id) => {
    const parts = id.split('.');
    const kind = ['CATALOG', 'SCHEMA', 'TABLE'][parts.length - 1] as SecurableKind;
    return { id, kind, name: parts.at(-1)!, parentId: parts.slice(0, -1).join('.'), ownerId: 'admin' };
  }),
  tables: Object.entries(TABLES).map(([id, fields]) => ({
    id,
    fields,
    deltaId: id,
    digest: id,
    version: 0,
    columnMapping: false,
    sourceIds: [],
    columns: new ColumnTree(fields).all.map((column) => [column.id, column.path, false, id, 0] as const),
  })),
  views: [],
  tags: [],
  assignments: [],
  grants: [],
  filters: [],
  masks: [],
  floors: [],
  shares: [],
  sharedTables: [],
  functions: [],
  folders: [],
};

export const HEAD: SourceFile = { path: 'weir.yaml', text: 'version: 1\nname: office\nmanages: c\n' };
export const OPEN = 'catalogs: {c: {grants: {everyone: [USE CATALOG, USE SCHEMA, SELECT]}}}\n';

export const folderOf = (...texts: string[]): SourceFile[] => [
  HEAD,
  ...texts.map((text, index) => ({ path: `${index}.yaml`, text })),
];

export async function planOf(files: readonly SourceFile[], state = OFFICE): Promise<Plan> {
  return (await planFiles(files, { world: new World(state) }, () => [])).plan;
}

/** The state that the texts ask for. */
export async function stateOf(...texts: string[]): Promise<State> {
  const { plan, resolution } = await planFiles(folderOf(...texts), { world: new World(OFFICE) }, () => []);
  if (!resolution) throw new Error(JSON.stringify(plan.problems));
  return resolution.target.state;
}
