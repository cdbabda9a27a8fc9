import { labelOf, type Securable, type Subject } from '#lib/policy';
import {
  declarationsIn,
  editsBetween,
  withEdits,
  type Declarations,
  type Edit,
} from '../state/declarations.js';
import { World } from '../state/world.js';
import type { ValueReader } from '../yaml/values.js';
import { checkFunctionUsers } from './check-function-users.js';
import { checkTarget } from './check-target.js';
import { idsManagedThrough, readClaims, type Claims } from './claims.js';
import { Draft } from './draft.js';
import type { Folder } from './folder.js';
import { Names } from './names.js';
import { readGroup, readShare, readTag } from './read-definitions.js';
import { readFunctions } from './read-functions.js';
import { OBJECT_SECTIONS, readObject } from './read-objects.js';
import type { RetentionSetting } from './read-retention.js';

export interface Setting {
  readonly world: World;
  /** Absent offline. */
  readonly viewer?: Subject | undefined;
  /** Lets the files take everything off a catalog or a schema. */
  readonly allowEmpty?: boolean | undefined;
}

/** A folder set against a state. */
export interface Resolution {
  readonly folder: Folder;
  readonly claims: Claims;
  readonly managed: ReadonlySet<string>;
  readonly declared: Declarations;
  /** Today's counterpart of `declared`. */
  readonly existing: Declarations;
  readonly kept: Declarations;
  readonly edits: readonly Edit[];
  /** Those that must change. */
  readonly settings: readonly RetentionSetting[];
  readonly current: World;
  readonly target: World;
}

/** Problems go to `yaml`, and with any error the result must not be planned or applied. */
export function resolve(
  folder: Folder,
  { world, viewer, allowEmpty }: Setting,
  yaml: ValueReader,
): Resolution {
  const claims = readClaims(folder, new Names(world, yaml, viewer));
  // A share that leaves the files is dropped, with all that stands on it.
  const shares = claims.previous.filter((id) => world.has(id) && world.object(id).kind === 'SHARE');
  const managed = idsManagedThrough(claims.world, [...claims.places.keys(), ...shares]);

  const draft = new Draft(new Names(claims.world, yaml, viewer));
  for (const { tags } of folder.documents) for (const entry of yaml.entries(tags)) readTag(draft, entry);
  readFunctions(
    draft,
    folder.documents.flatMap(({ functions }) => yaml.entries(functions)),
    managed,
  );
  for (const document of folder.documents) {
    for (const entry of yaml.entries(document.groups)) readGroup(draft, entry);
    for (const entry of yaml.entries(document.shares)) readShare(draft, entry);
    for (const section of OBJECT_SECTIONS)
      for (const entry of yaml.entries(document[section[0]])) readObject(draft, section, entry, managed);
  }

  const { declared: existing, kept } = declarationsIn(world, managed);
  // The files take over a function that was made with SQL by defining it.
  for (const [key, each] of kept)
    if (each.list === 'functions' && draft.declared.has(key)) existing.set(key, each);
  const edits = editsBetween(existing, draft.declared);
  const edited = edits.length > 0 ? new World(withEdits(claims.world.state, edits)) : claims.world;
  const target = checkFunctionUsers(draft, edited, edits);
  if (!allowEmpty && !yaml.failed) refuseEmptying(folder, claims, draft, existing);
  checkTarget(draft, target, edits, managed);
  const settings = [...draft.settings.values()].filter(({ after }) => after !== undefined);
  for (const key of draft.declared.keys()) kept.delete(key);
  return {
    folder,
    claims,
    managed,
    declared: draft.declared,
    existing,
    kept,
    edits,
    settings,
    current: world,
    target,
  };
}

/** Files that went missing, or a folder that is the wrong one, must not look like a wish to revoke everything. */
function refuseEmptying(
  folder: Folder,
  { scopes, places, previous }: Claims,
  draft: Draft,
  existing: Declarations,
): void {
  const { yaml, world } = draft;
  const advice = 'Check that the folder is whole and the right one. If it is, pass --allow-empty.';
  const objectsOf = (all: Declarations): Set<string> =>
    new Set([...all.values()].map(({ objectId }) => objectId));
  const [before, after] = [objectsOf(existing), objectsOf(draft.declared)];
  const isEmptied = ({ id }: Securable): boolean => {
    const ids = world.idsUnder(id);
    return !ids.some((each) => after.has(each)) && ids.some((each) => before.has(each));
  };
  for (const scope of scopes.filter(isEmptied))
    yaml.error(
      places.get(scope.id),
      `The files declare nothing in ${labelOf(scope)}, so all its grants, tags and policies would go`,
      advice,
    );

  const managed = idsManagedThrough(world, places.keys());
  const overlaps = previous.some((id) => world.idsUnder(id).some((each) => managed.has(each)));
  if (previous.length > 0 && !overlaps)
    yaml.error(
      folder.name,
      `The folder ${folder.name.text} that was last applied managed quite other objects`,
      advice,
    );
}
