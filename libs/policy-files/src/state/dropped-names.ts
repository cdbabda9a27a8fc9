import { containersOf, METASTORE_ID, type SecurableKind } from '#lib/policy';
import { grouped, remembered } from './grouped.js';
import type { DroppedRow } from './state.js';
import type { World } from './world.js';

const indexes = new WeakMap<readonly DroppedRow[], ReadonlyMap<string, DroppedRow[]>>();

const keyOf = (parentId: string | null, kind: SecurableKind, name: string): string =>
  `${parentId} ${kind} ${name.toLowerCase()}`;

/**
 * Where the last object of that name was dropped, the id of the nearest container that it lay in and that still
 * exists. Undefined for a name that never existed, and for one that was given up by a rename.
 */
export function droppedFrom(world: World, kind: SecurableKind, name: readonly string[]): string | undefined {
  const { dropped } = world.state;
  if (!dropped) return undefined;
  const index = remembered(indexes, dropped, () =>
    grouped(dropped, (row) => keyOf(row.parentId, row.kind, row.name)),
  );
  let places = [{ id: METASTORE_ID, survivorId: METASTORE_ID }];
  for (const [depth, level] of containersOf(kind).entries()) {
    const living = world.named(level, name.slice(0, depth + 1));
    const gone = places.flatMap(({ id, survivorId }) =>
      (index.get(keyOf(id, level, name[depth]!)) ?? []).map((row) => ({ id: row.id, survivorId })),
    );
    places = living ? [{ id: living.id, survivorId: living.id }, ...gone] : gone;
  }
  return places.find(({ id }) => index.get(keyOf(id, kind, name.at(-1)!))?.some(({ isLast }) => isLast))
    ?.survivorId;
}
