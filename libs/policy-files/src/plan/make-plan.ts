import { functionBindingsOf, functionTextsOf, pathOf, type Subject } from '#lib/policy';
import { clearanceOf } from '../access/audience.js';
import { compareAccess } from '../access/compare-access.js';
import { labelOfClaim } from '../reading/claims.js';
import { readFolder } from '../reading/folder.js';
import { resolve, type Resolution, type Setting } from '../reading/resolve.js';
import { authorshipOf, describe, editsOfStates, sectionOf, type Edit } from '../state/declarations.js';
import { compareTexts } from '../state/grouped.js';
import { LISTS } from '../state/sections.js';
import { digestOf } from '../state/snapshot-file.js';
import { World } from '../state/world.js';
import type { Problem, SourceFile } from '../yaml/problems.js';
import { ValueReader } from '../yaml/values.js';
import type { AccessChange, Change, Drift, Plan } from './plan.js';
import { travelling, withCopiesFollowing, type Propagated } from './propagation.js';

const INVALID = { valid: false, widens: false, fingerprint: null } as const;
const NOTHING = { access: [], changes: [], drift: [], kept: [], adopted: [], released: [] } as const;

/** The resolution is there only where the plan is valid. */
export async function planFiles(
  files: readonly SourceFile[],
  setting: Setting,
  driftOf: (folder: string) => readonly Drift[] | Promise<readonly Drift[]>,
): Promise<{ plan: Plan; resolution?: Resolution }> {
  const yaml = new ValueReader();
  const folder = await readFolder(files, yaml);
  const resolution = folder && resolve(folder, setting, yaml);
  if (!resolution || yaml.failed)
    return { plan: { folder: folder?.name.text ?? null, problems: yaml.list, ...INVALID, ...NOTHING } };
  for (const what of setting.viewer ? [] : travelling(resolution)) {
    const advice = 'Plan against the server to see the columns that it would reach.';
    yaml.warn(undefined, `The ${what} propagates, and a snapshot holds no lineage`, advice);
  }
  if (setting.world.state.views.some(({ query }) => query === undefined)) {
    const problem =
      'The snapshot holds no text of views, so any change for their readers counts as widening, and those that an upgrade made readable are left out';
    yaml.warn(undefined, problem, 'Make a new one with `weir policy snapshot FILE`.');
  }
  const drift = await driftOf(resolution.folder.name.text);
  return { plan: await planOf(resolution, setting.viewer, yaml.list, drift), resolution };
}

async function planOf(
  resolution: Resolution,
  viewer: Subject | undefined,
  problems: readonly Problem[],
  drift: readonly Drift[],
): Promise<Plan> {
  const { folder, current, target, edits, claims, managed } = resolution;
  const propagated = withCopiesFollowing(resolution);
  const access = await accessWith(resolution, viewer, propagated);
  const staying = new Set<unknown>([...propagated.assignments, ...propagated.masks]);
  const changes = edits
    .map((edit) => ({ rank: LISTS.indexOf(edit.list), change: changeOf(edit, current, target) }))
    .sort((a, b) => a.rank - b.rank || compareTexts(textOf(a.change), textOf(b.change)))
    .map(({ change }) => change)
    .concat(settingChanges(resolution));
  const edited = new Set(edits.map(({ key }) => key));
  const labels = (ids: readonly string[]): string[] => ids.map((id) => labelOfClaim(current, id)).sort();
  const previous = new Set(claims.previous);
  const exists = (id: string): boolean => current.has(id) || current.roster.get(id) !== undefined;
  const adopted = labels([...claims.places.keys()].filter((id) => !previous.has(id) && exists(id)));
  const released = labels(claims.previous.filter((id) => !managed.has(id)));
  return {
    folder: folder.name.text,
    valid: true,
    problems,
    widens: access.some(({ widens }) => widens),
    access,
    changes,
    drift: drift.map(({ key, action, description, by, at }) => ({
      action,
      description,
      by,
      at,
      undone: edited.has(key),
    })),
    kept: [...resolution.kept.values()]
      .filter((each) => (each.list !== 'assignments' && each.list !== 'masks') || staying.has(each.row))
      .map((each) => ({
        description: describe(each, current),
        reason: sectionOf(each).keptBecause?.(each.row, current) ?? '',
      }))
      .sort((a, b) => compareTexts(a.description, b.description)),
    adopted,
    released,
    fingerprint: digestOf([folder.name.text, changes, access, adopted, released, groundsOf(resolution)]),
  };
}

/** The change in effective access, given the tags and masks that would stand once lineage has carried them. */
export function accessWith(
  { folder, current, target, edits, managed }: Resolution,
  viewer: Subject | undefined,
  { assignments, masks }: Propagated,
): Promise<AccessChange[]> {
  const after =
    assignments === target.state.assignments && masks === target.state.masks
      ? target
      : new World({ ...target.state, assignments, masks });
  return compareAccess({
    before: current,
    after,
    edits: [...edits, ...editsOfStates(target.state, after.state)],
    sensitiveTags: folder.sensitiveTags,
    ...clearanceOf(viewer, current, managed),
  });
}

function settingChanges({ settings, current }: Resolution): Change[] {
  const changes = settings.map(({ tableId, property, before, after }): Change => {
    const [old, next] = [before, after].map(
      (value) => value && `${property} = ${value} on table ${current.object(tableId).fullName}`,
    );
    return {
      action: old ? 'CHANGE' : 'ADD',
      kind: 'RETENTION',
      before: old ?? null,
      after: next ?? null,
      madeBy: null,
      madeAt: null,
    };
  });
  return changes.sort((a, b) => compareTexts(textOf(a), textOf(b)));
}

function textOf({ before, after }: Change): string {
  return after ?? before ?? '';
}

function changeOf({ list, before, after }: Edit, current: World, target: World): Change {
  const made = before && authorshipOf(before);
  return {
    action: before ? (after ? 'CHANGE' : 'REMOVE') : 'ADD',
    kind: sectionOf({ list }).kind,
    before: before ? describe(before, current) : null,
    after: after ? describe(after, target) : null,
    madeBy: made?.by ?? null,
    madeAt: made?.at ?? null,
  };
}

/** The state that a plan is made from: the principals, and all that is in or above what the folder manages. */
function groundsOf({ current: { state }, target, claims, managed }: Resolution): unknown[] {
  const above = new Set(claims.scopes.flatMap(pathOf).map(({ id }) => id));
  const counts = (id: string): boolean => managed.has(id) || above.has(id);
  return [
    state.principals,
    state.members,
    state.objects.filter(({ id }) => counts(id)),
    state.tables.filter(({ id }) => counts(id)).map(({ digest }) => digest),
    LISTS.map((list) => state[list].filter((row) => counts(sectionOf({ list }).objectOf(row)))),
    // Also those functions from elsewhere that its policies and functions would use.
    [...target.state.filters, ...target.state.masks]
      .filter((row) => counts(row.securableId))
      .map(({ names }) => functionTextsOf(names?.functions)),
    target.state.functions
      .filter(({ definition }) => counts(definition.id))
      .map(({ definition }) =>
        functionTextsOf(functionBindingsOf(definition.calls, (id) => target.functionRow(id)?.definition)),
      ),
  ];
}
