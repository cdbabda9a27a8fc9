import { WeirError } from '#lib/errors';
import { ADMINS_ID, isAdmin, labelOf, pathOf, type Securable } from '#lib/policy';
import { provisionalId, type ObjectRow, type PrincipalRow } from '../state/state.js';
import { World } from '../state/world.js';
import type { Text } from '../yaml/node.js';
import { ValueReader } from '../yaml/values.js';
import type { Folder } from './folder.js';
import { Names, partsOf } from './names.js';
import type { Setting } from './resolve.js';

/** What a folder manages. */
export interface Claims {
  readonly scopes: readonly Securable[];
  /** The scopes, groups, tags, shares and functions, each with where the files name it. */
  readonly places: ReadonlyMap<string, Text>;
  /** What it managed when it was last applied. */
  readonly previous: readonly string[];
  /** Today's state, and the groups, tags, shares and functions that the files add. */
  readonly world: World;
}

export function labelOfClaim(world: World, id: string): string {
  return world.has(id) ? labelOf(world.object(id)) : `group ${world.roster.nameOf(id)}`;
}

/** The claimed objects, and all that they hold. */
export function idsManagedThrough(world: World, claims: Iterable<string>): Set<string> {
  return new Set([...claims].flatMap((id) => world.idsUnder(id)));
}

/** Throws unless the viewer may manage it all. */
function requireStewardship(names: Names, ids: readonly string[]): void {
  const { world, viewer } = names;
  for (const id of ids.filter((each) => world.has(each))) names.requireManage(world.object(id));
  if (viewer && !isAdmin(viewer) && ids.some((id) => !world.has(id)))
    throw new WeirError('PERMISSION_DENIED', 'Only an admin can use a folder that manages groups');
}

export function mayTakeOver({ world, viewer }: Setting, ids: readonly string[]): boolean {
  if (!viewer || isAdmin(viewer)) return true;
  const names = new Names(world, new ValueReader(), viewer);
  return ids.every((id) => world.has(id) && names.manages(world.object(id)));
}

export function readClaims(folder: Folder, names: Names): Claims {
  const { world, yaml, viewer } = names;
  const places = new Map<string, Text>();
  const scopes = folder.manages.flatMap((name) => {
    const scope = names.inNamespace(name, 'SCHEMA');
    if (scope) places.set(scope.id, name);
    return scope ?? [];
  });

  const principals = new Map<string, PrincipalRow>();
  const objects = new Map<string, ObjectRow>();
  for (const document of folder.documents) {
    for (const [key] of yaml.entries(document.groups)) {
      const name = names.fresh(key, { slashes: true });
      if (!name) continue;
      const id = world.roster.named(name)?.id ?? provisionalId('GROUP', name);
      if (!world.roster.get(id))
        principals.set(id, {
          id,
          name,
          kind: 'GROUP',
          source: 'LOCAL',
          active: true,
          userName: name,
          attributes: {},
        });
      places.set(id, key);
    }
    for (const [kind, node] of [
      ['TAG', document.tags],
      ['SHARE', document.shares],
    ] as const) {
      for (const [key] of yaml.entries(node)) {
        const name = names.fresh(key, { slashes: kind === 'TAG' })?.toLowerCase();
        if (!name) continue;
        const id = world.named(kind, [name])?.id ?? provisionalId(kind, name);
        if (!world.has(id))
          objects.set(id, { id, kind, name, parentId: null, ownerId: viewer?.id ?? ADMINS_ID });
        places.set(id, key);
      }
    }
    for (const [key] of yaml.entries(document.functions)) {
      const row = functionNamed(names, key, scopes);
      if (!row) continue;
      if (!world.has(row.id)) objects.set(row.id, row);
      places.set(row.id, key);
    }
  }

  requireStewardship(
    names,
    [...places.keys()].filter((id) => !objects.has(id)),
  );
  const previous = world.state.folders.find(({ name }) => name === folder.name.text)?.claims ?? [];
  if (!mayTakeOver(names, previous)) {
    throw new WeirError(
      'PERMISSION_DENIED',
      `The folder ${folder.name.text} manages objects that you do not`,
      {
        suggestion: 'Give yours another name.',
      },
    );
  }
  refuseOverlaps(folder, names, places);

  const { state } = world;
  const grown = (): World =>
    new World({
      ...state,
      principals: [...state.principals, ...principals.values()],
      objects: [...state.objects, ...objects.values()],
    });
  return { scopes, places, previous, world: principals.size + objects.size > 0 ? grown() : world };
}

/** One that exists or can be created in the scopes. Any other name is reported when its entry is read. */
function functionNamed(names: Names, key: Text, scopes: readonly Securable[]): ObjectRow | undefined {
  const { world, yaml, viewer } = names;
  const parts = yaml.attempt(key, () => partsOf(key.text));
  const schema = parts && world.named('SCHEMA', parts.slice(0, -1));
  if (!schema || !names.sees(schema)) return undefined;
  if (!scopes.some(({ id }) => id === schema.id || id === schema.parent?.id))
    return yaml.error(
      key,
      `The folder does not manage ${labelOf(schema)}`,
      'Add it, or its catalog, to manages.',
    );
  const name = names.fresh({ ...key, text: parts.at(-1)! })?.toLowerCase();
  if (!name) return undefined;
  const id = world.named('FUNCTION', parts)?.id ?? provisionalId('FUNCTION', `${schema.id} ${name}`);
  return { id, kind: 'FUNCTION', name, parentId: schema.id, ownerId: viewer?.id ?? ADMINS_ID };
}

function refuseOverlaps(folder: Folder, { world, yaml }: Names, places: ReadonlyMap<string, Text>): void {
  const idsAbove = (id: string): string[] =>
    world.has(id) ? pathOf(world.object(id)).map((each) => each.id) : [id];
  const inside = new Map(
    [...places].flatMap(([id, place]) => idsAbove(id).map((above) => [above, place] as const)),
  );
  for (const other of world.state.folders.filter(({ name }) => name !== folder.name.text)) {
    for (const id of other.claims) {
      const place = inside.get(id) ?? idsAbove(id).flatMap((above) => places.get(above) ?? [])[0];
      if (!place) continue;
      const advice = `Take it out of that folder and apply that first, or run \`weir policy release ${other.name}\`.`;
      yaml.error(place, `The folder ${other.name} already manages ${labelOfClaim(world, id)}`, advice);
    }
  }
}
