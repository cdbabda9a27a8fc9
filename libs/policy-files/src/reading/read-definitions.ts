import { EVERYONE_ID, pathOf, type Securable } from '#lib/policy';
import type { TagRow } from '../state/state.js';
import type { Entry, Text, YamlNode } from '../yaml/node.js';
import type { Draft } from './draft.js';
import { GROUP, SHARE, SHARED_TABLE, TAG } from './format.js';
import { partsOf } from './names.js';
import { readGrants } from './read-grants.js';

/** What Delta Sharing's clients can carry in a URL. */
const SHARABLE = /^[^\s./?#%\p{Cc}\p{Cs}]{1,255}$/u;

export function readGroup(draft: Draft, [name, body]: Entry): void {
  const { yaml, names, world } = draft;
  const group = world.roster.named(name.text);
  const members = yaml.texts(body.kind === 'mapping' ? yaml.fields(body, GROUP).members : body);
  if (!group) return;
  if (group.kind !== 'GROUP')
    return yaml.error(name, `${group.name} is a ${group.kind.toLowerCase()}`, 'Give the group another name.');
  if (group.id === EVERYONE_ID || group.source === 'SCIM') {
    const keeper = group.id === EVERYONE_ID ? 'Weir' : 'The identity provider';
    return yaml.error(
      name,
      `${keeper} keeps the members of ${group.name}`,
      'Use the group without declaring it.',
    );
  }
  draft.add('principals', group, name);
  for (const written of members) {
    const member = names.principal(written);
    if (member?.id === EVERYONE_ID)
      yaml.error(
        written,
        'The group everyone cannot be a member of another group',
        'Grant to everyone instead.',
      );
    else if (member)
      draft.add('members', { groupId: group.id, memberId: member.id, fromClaims: false }, written);
  }
}

export function readTag(draft: Draft, [name, body]: Entry): void {
  const fields = draft.yaml.fields(body, TAG);
  const tag = draft.world.named('TAG', [name.text]);
  const written = draft.yaml.texts(fields.values);
  if (tag) draft.spellings.key(name);
  for (const value of written) draft.spellings.value(name.text, value);
  const values = new Set(written.flatMap((value) => draft.tagValue(value) ?? []));
  const content = {
    allowedValues: values.size > 0 ? [...values] : null,
    propagates: propagationOf(draft, fields.propagates),
    comment: draft.comment(fields.comment),
  };
  if (tag) draft.add('tags', { id: tag.id, name: tag.name, ...content }, name);
  readGrants(draft, 'TAG', tag?.id, fields);
}

function propagationOf({ yaml }: Draft, node: YamlNode | undefined): TagRow['propagates'] {
  const word = yaml.choice(node, ['true', 'never', 'false', 'yes', 'no', 'on', 'off']);
  if (word === undefined || word === 'never') return word ?? false;
  if (yaml.flag(node)) return true;
  yaml.warn(
    node,
    'This is the default, under which a tag that a mask matches does propagate',
    'Write never to stop it.',
  );
  return false;
}

export function readShare(draft: Draft, [name, body]: Entry): void {
  const { yaml, world, names } = draft;
  const fields = yaml.fields(body, SHARE);
  const share = world.named('SHARE', [name.text]);
  readGrants(draft, 'SHARE', share?.id, fields);
  if (!share || !isSharable(draft, name, [share.name])) return;
  draft.add('shares', { id: share.id, name: share.name, comment: draft.comment(fields.comment) }, name);

  const tables: readonly (readonly [Text, YamlNode?])[] =
    fields.tables?.kind === 'mapping'
      ? fields.tables.entries
      : yaml.texts(fields.tables).map((table) => [table]);
  const holders = new Map<string, Securable>();
  for (const [tableName, options] of tables) {
    const { as: aliasNode, history } = yaml.fields(options, SHARED_TABLE);
    const table = names.tableOrView(tableName);
    const written = yaml.text(aliasNode);
    const alias = (written && yaml.attempt(written, () => partsOf(written.text))) ?? [];
    if (alias.length > 2)
      yaml.error(written, 'A shared name has at most two parts', 'Write it as schema.table.');
    if (!table || alias.length > 2) continue;
    if (table.kind === 'VIEW' && yaml.flag(history))
      yaml.error(
        tableName,
        `${table.fullName} is a view, which has no history to share`,
        'Leave out "history".',
      );
    const own = pathOf(table).map((part) => part.name);
    const as = [...own.slice(1, 3 - alias.length), ...alias].map((part) => part.toLowerCase());
    if (!isSharable(draft, written ?? tableName, as)) continue;
    const holder = holders.get(as.join('.')) ?? table;
    if (holder !== table)
      yaml.error(
        tableName,
        `${holder.fullName} is already shared as ${as.join('.')}`,
        'Add "as: schema.table".',
      );
    holders.set(as.join('.'), table);
    draft.add(
      'sharedTables',
      { shareId: share.id, tableId: table.id, as, history: yaml.flag(history) },
      tableName,
    );
  }
}

function isSharable({ yaml }: Draft, place: Text, parts: readonly string[]): boolean {
  if (parts.every((part) => SHARABLE.test(part))) return true;
  yaml.error(place, 'Delta Sharing cannot carry this name', 'Use one without spaces or any of . / ? # %.');
  return false;
}
