import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { keys, pairs, principal, storedString } from '../reading/terms.js';
import type { OnExisting, PrincipalKind } from '../statement.js';
import { EXPIRES } from './expiry.js';
import { COMMENT, forEach, like, type Grammar, type Parsed, type Rule } from './grammar.js';
import { createRecipient, rotateToken } from './sharing.js';

const KINDS: Choices<PrincipalKind> = {
  USER: 'USER',
  'SERVICE PRINCIPAL': 'SERVICE PRINCIPAL',
  GROUP: 'GROUP',
  RECIPIENT: 'RECIPIENT',
};
const PLURALS = Object.fromEntries(Object.entries(KINDS).map(([phrase, kind]) => [`${phrase}S`, kind]));
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

function create(cursor: Cursor, of: PrincipalKind, onExisting: OnExisting): Parsed {
  if (of === 'RECIPIENT') return createRecipient(cursor, onExisting);
  const name = principal(cursor);
  return {
    kind: 'createPrincipal',
    of,
    name,
    onExisting,
    attributes: cursor.accept('WITH ATTRIBUTES') ? pairs(cursor) : new Map(),
  };
}

function alter(cursor: Cursor, of: PrincipalKind): Parsed {
  const name = principal(cursor);
  const changeMembers = (change: 'add' | 'remove'): Parsed => ({
    kind: 'changeMembers',
    group: name,
    change,
    members: cursor.list(() => {
      Object.keys(KINDS).some((kind) => cursor.acceptBeforeName(kind));
      return principal(cursor);
    }),
  });
  const changes: Choices<Rule> = {
    'RENAME TO': () => ({ kind: 'renamePrincipal', of, name, to: principal(cursor) }),
    'SET ATTRIBUTES': () => ({ kind: 'changeAttributes', of, name, set: pairs(cursor), unset: [] }),
    'UNSET ATTRIBUTES': () => ({ kind: 'changeAttributes', of, name, set: new Map(), unset: keys(cursor) }),
    ...(of === 'USER' && { 'UNLINK IDENTITY': (): Parsed => ({ kind: 'unlinkIdentity', name }) }),
    ...(of === 'RECIPIENT' && { 'ROTATE TOKEN': () => rotateToken(cursor, name) }),
    ...(of === 'GROUP'
      ? {
          ADD: () => changeMembers('add'),
          REMOVE: () => changeMembers('remove'),
          DROP: () => changeMembers('remove'),
        }
      : forEach('', { ENABLE: true, DISABLE: false }, (active): Rule => () => ({
          kind: 'setActive',
          of,
          name,
          active,
        }))),
  };
  return (cursor.choose(changes) ?? cursor.fail())(cursor);
}

/** What follows DESCRIBE, if it is a principal. */
export function describePrincipal(cursor: Cursor): Parsed | undefined {
  const of = Object.values(KINDS).find((kind) => cursor.acceptBeforeName(kind));
  return of && { kind: 'describePrincipal', of, name: principal(cursor) };
}

/** As in Databricks, a service principal counts as a user here. */
function showGroupsWith(cursor: Cursor): Parsed {
  const kind = cursor.choose({ USER: {}, GROUP: { kind: 'GROUP' } } as const) ?? cursor.fail();
  return {
    kind: 'showPrincipals',
    of: 'GROUP',
    holding: { name: principal(cursor), ...kind },
    ...like(cursor),
  };
}

/** Someone may paste the token itself in place of its id. */
function revokeToken(cursor: Cursor): Parsed {
  cursor.holdsSecrets = true;
  const token = cursor.peek();
  const id = storedString(cursor, 'the id of a token');
  if (!UUID.test(id)) cursor.blanked.add(token);
  return { kind: 'revokeToken', id };
}

export const PRINCIPALS: Grammar = {
  creates: forEach(
    '',
    KINDS,
    (of) => (cursor: Cursor, onExisting: OnExisting) => create(cursor, of, onExisting),
  ),
  statements: {
    ...forEach(
      'ALTER',
      KINDS,
      (of): Rule =>
        (cursor) =>
          alter(cursor, of),
    ),
    ...forEach('DROP', KINDS, (of): Rule => (cursor) => ({
      kind: 'dropPrincipal',
      of,
      ifExists: cursor.accept('IF EXISTS'),
      name: principal(cursor),
    })),
    ...forEach('SHOW', PLURALS, (of): Rule => (cursor) => ({ kind: 'showPrincipals', of, ...like(cursor) })),
    'SHOW GROUPS WITH': showGroupsWith,
    'CREATE TOKEN': (cursor) => ({
      kind: 'createToken',
      ...clauses(cursor, {
        principal: { FOR: principal },
        ...EXPIRES,
        ...COMMENT,
      }),
    }),
    'DROP TOKEN': revokeToken,
    'REVOKE TOKEN': revokeToken,
    'SHOW IDENTITIES': (cursor) => ({
      kind: 'showIdentities',
      ...clauses(cursor, { principal: { FOR: principal } }),
    }),
    'SHOW TOKENS': (cursor) => ({
      kind: 'showTokens',
      ...clauses(cursor, { principal: { FOR: principal } }),
    }),
  },
};
