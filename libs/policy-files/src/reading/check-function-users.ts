import { labelOf, usesFunction } from '#lib/policy';
import { declarationKey, isRedefinition, type Edit } from '../state/declarations.js';
import { withUsersRenewed } from '../state/function-renewal.js';
import type { World } from '../state/world.js';
import type { Draft } from './draft.js';

/** Gives the target once policies and views follow the replaced functions, and reports what would break. */
export function checkFunctionUsers(draft: Draft, edited: World, edits: readonly Edit[]): World {
  const { yaml, names, places } = draft;
  const existing = edits.filter(({ list, before }) => list === 'functions' && before);
  const idsOf = (some: readonly Edit[]): string[] => some.map(({ objectId }) => objectId);
  const { world, renewals } = withUsersRenewed(edited, idsOf(existing.filter(isRedefinition)));

  for (const { objectId, policy, cause, error } of renewals) {
    // A propagated mask follows its source.
    if (policy?.source) continue;
    const object = world.object(objectId);
    const place = places.get(declarationKey('functions', cause, ''));
    const replacing = `Replacing ${world.object(cause).fullName}`;
    const user = `${policy ? `${policy.kind.toLowerCase()} ${policy.name} on ` : ''}${labelOf(object)}`;
    if (names.manages(object)) {
      if (error) yaml.error(place, `${replacing} breaks ${user}. ${error.problem}`, 'Change both together.');
    } else if (error || object.kind !== 'FUNCTION') {
      const what = policy ? 'a row filter or a column mask' : `a ${object.kind.toLowerCase()}`;
      yaml.error(
        place,
        `${replacing} changes ${what} that ${names.viewer?.name} does not manage`,
        'Ask its steward to apply this, or define the function under another name.',
      );
    }
  }

  const { functions, filters, masks, views } = world.state;
  for (const id of yaml.failed ? [] : idsOf(existing.filter(({ after }) => !after))) {
    const { fullName } = world.object(id);
    const isUsed =
      functions.some(({ definition }) => definition.calls.some(([, callee]) => callee === id)) ||
      [...filters, ...masks].some((row) => usesFunction(row.names?.functions, id)) ||
      views.some(({ query }) => usesFunction(query?.functions, id));
    if (!isUsed) continue;
    yaml.error(
      undefined,
      `The files no longer define the function ${fullName}, which is still in use`,
      `Define it again. SHOW IMPACT OF FUNCTION ${fullName} lists what uses it.`,
    );
  }
  warnOfOutsiders(draft, world);
  return world;
}

/** Whoever may replace such a function changes the policy, and no plan has that as drift. */
function warnOfOutsiders({ yaml, names, declared, places }: Draft, target: World): void {
  for (const declaration of declared.values()) {
    if (declaration.list !== 'filters' && declaration.list !== 'masks') continue;
    const row = target
      .policyRowsOn(declaration.objectId)
      .find(({ kind, name }) => kind === declaration.row.kind && name === declaration.row.name);
    for (const { id } of row?.names?.functions?.definitions ?? []) {
      if (!target.has(id) || target.isClaimed(id) || declared.has(declarationKey('functions', id, '')))
        continue;
      const called = target.object(id);
      yaml.warn(
        places.get(declaration.key),
        `This uses ${names.sees(called) ? labelOf(called) : 'a function'}, which no policy folder defines, so plans do not show changes to it`,
        'Define it under functions.',
      );
    }
  }
}
