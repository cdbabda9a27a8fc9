import type { Authorizer, SecurableStore } from '#lib/catalog/internal';
import { actsAs, isAdmin, METASTORE_ID, type Access, type Subject } from '#lib/policy';
import { remembered, type World } from '#lib/policy-files';

/** What the asker of a report may know of objects, by id. */
export interface Knowledge {
  sees(id: string): boolean;
  /** Who reads it and which columns are masked, by MANAGE or READ AUDIT. */
  oversees(id: string): boolean;
  /** Also the predicates and the masks' expressions, which quote values. */
  manages(id: string): boolean;
  /** Of a view. */
  readsText(id: string): boolean;
}

export async function knowledgeOf(
  asker: Subject,
  world: World,
  securables: SecurableStore,
  authorizer: Authorizer,
): Promise<Knowledge> {
  const existing = await securables.byIds([METASTORE_ID, ...world.state.objects.map(({ id }) => id)]);
  const accesses = await authorizer.accessToEach(asker, existing);
  const byId = new Map(accesses.map((access) => [access.securable.id, access]));
  return knowledgeFrom(asker, world, (id) => byId.get(id));
}

/** Like `knowledgeOf`, where all of today's world is at hand. */
export function knowledgeIn(asker: Subject, world: World, today: World): Knowledge {
  const accesses = new Map<string, Access>();
  return knowledgeFrom(asker, world, (id) =>
    today.has(id) ? remembered(accesses, id, () => today.access(asker, today.object(id))) : undefined,
  );
}

/**
 * By today's grants, also where the world is a past one. What has been dropped or moved since is known to admins, and
 * to the auditors of where it was.
 */
function knowledgeFrom(
  asker: Subject,
  world: World,
  accessTo: (id: string) => Access | undefined,
): Knowledge {
  const auditsAll = accessTo(METASTORE_ID)?.holds('READ AUDIT') ?? false;
  const audits = (id: string): boolean => {
    const access = accessTo(id);
    if (auditsAll || access?.audits) return true;
    const isDenied = (access?.grants ?? world.grantsOn(id)).some(
      ({ effect, privilege, principalId }) =>
        effect === 'DENY' && privilege === 'READ AUDIT' && actsAs(asker, principalId),
    );
    const parent = world.has(id) && world.object(id).parent;
    return !isDenied && parent ? audits(parent.id) : false;
  };
  const where =
    (holds: (access: Access) => boolean) =>
    (id: string): boolean => {
      const access = accessTo(id);
      return access ? holds(access) : isAdmin(asker);
    };
  const [isVisible, manages] = [where((access) => access.visible), where((access) => access.manages)];
  return {
    sees: (id) => audits(id) || isVisible(id),
    oversees: (id) => audits(id) || manages(id),
    manages,
    readsText: where((access) => access.manages || access.can('SELECT')),
  };
}
