import type { EntryFragment } from '../api/generated';

/** Such as "id (clear), email (masked; pii=email)". */
export function describeColumns({ columns }: EntryFragment): string | undefined {
  return columns
    ?.map(({ name, served, tags }) => {
      const pairs = tags.map(({ key, value }) => (value === null ? key : `${key}=${value}`));
      return `${name} (${[served.toLowerCase(), ...pairs].join('; ')})`;
    })
    .join(', ');
}
