import { labelOf, type Securable } from '#lib/policy';
import type { Entry, YamlNode } from '../yaml/node.js';
import type { Draft } from './draft.js';
import { COLUMN, CONTAINER, FUNCTION, TABLE, VOLUME } from './format.js';
import { readGrants } from './read-grants.js';
import { readFilter, readMask } from './read-policies.js';
import { readFloor, readRetention } from './read-retention.js';

export const OBJECT_SECTIONS = [
  ['catalogs', 'CATALOG', CONTAINER],
  ['schemas', 'SCHEMA', CONTAINER],
  ['tables', 'TABLE', TABLE],
  ['views', 'VIEW', VOLUME],
  ['volumes', 'VOLUME', VOLUME],
  ['functions', 'FUNCTION', FUNCTION],
] as const;

/** The body of an object that cannot be found is read too, so that its problems show at once. */
export function readObject(
  draft: Draft,
  [, kind, shape]: (typeof OBJECT_SECTIONS)[number],
  [name, body]: Entry,
  managed: ReadonlySet<string>,
): void {
  const { yaml, names } = draft;
  let object = names.object(kind, name, managed);
  if (object && !managed.has(object.id))
    object = yaml.error(
      name,
      `The folder does not manage ${labelOf(object)}`,
      'Add it, or what holds it, to manages.',
    );
  const fields = yaml.fields(body, shape as typeof TABLE);
  readGrants(draft, kind, object?.id, fields);
  assign(draft, object, '', fields.tags);
  for (const [columnName, column] of yaml.entries(fields.columns)) {
    const [id = '', , dropped] = (object && names.column(object, columnName)) ?? [];
    if (dropped)
      yaml.warn(
        columnName,
        'This column was dropped, so its tags stay as they are',
        'Take it out of the file.',
      );
    assign(draft, id && !dropped ? object : undefined, id, yaml.fields(column, COLUMN).tags);
  }
  readRetention(draft, object, fields.retention);
  for (const floor of yaml.entries(fields.retention_floors)) readFloor(draft, object, floor);
  for (const filter of yaml.entries(fields.row_filters)) readFilter(draft, object, filter);
  for (const mask of yaml.entries(fields.masks)) readMask(draft, object, mask);
}

function assign(
  draft: Draft,
  object: Securable | undefined,
  columnId: string,
  node: YamlNode | undefined,
): void {
  for (const { key, value, place } of draft.tagPairs(node, 'set'))
    if (object) draft.add('assignments', { securableId: object.id, columnId, key, value }, place);
}
