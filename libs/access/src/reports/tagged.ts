import { effectiveTagSetOf, type Securable, type TagCondition } from '#lib/policy';
import type { World } from '#lib/policy-files';

/** Where one object carries a tag, with the tag's values. */
export interface Tagged {
  /** On the object itself, or inherited. */
  readonly whole: TagCondition | undefined;
  /** By column id, dropped columns included. */
  readonly columns: ReadonlyMap<string, TagCondition>;
}

/** A shallow clone's data also has the tags of its sources. Undefined where nothing matches. */
export function taggedIn(
  world: World,
  object: Securable,
  matches: (tag: TagCondition) => boolean,
): Tagged | undefined {
  const ids = world.withSources(object.id);
  const whole = ids
    .flatMap((id) => [...effectiveTagSetOf(world.object(id))])
    .map(([key, value]) => ({ key, value }))
    .find(matches);
  const columns = new Map(
    ids
      .toReversed()
      .flatMap((id) => world.assignmentsOn(id))
      .filter((row) => row.columnId !== '' && matches(row) && world.columnRow(object.id, row.columnId))
      .map((row) => [row.columnId, row]),
  );
  return whole || columns.size > 0 ? { whole, columns } : undefined;
}
