import type { OwnedObject } from './owned-sources.js';

const MOST_LISTED = 20;

/** For messages, such as "table c.s.t, view c.s.v and 3 more". */
export function listed(objects: readonly OwnedObject[]): string {
  const labels = objects
    .slice(0, MOST_LISTED)
    .map(({ kind, id, name }) =>
      kind === 'SYNC SCHEDULE' || kind === 'ERASURE'
        ? `${kind.toLowerCase()} ${id} in ${name}`
        : `${kind.toLowerCase()} ${name}`,
    );
  const more = objects.length - labels.length;
  return `${labels.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

/** Unique, and in the order of names. */
export function keyOfOwned({ name, kind, id }: OwnedObject): string {
  return [name, kind, id].join('\0');
}

export function byName(a: OwnedObject, b: OwnedObject): number {
  return keyOfOwned(a) < keyOfOwned(b) ? -1 : 1;
}
