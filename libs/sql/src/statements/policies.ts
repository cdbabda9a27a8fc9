import { tagPredicateOf } from '#lib/expr';
import { expression, writtenExpression } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, identifier, principals, tagPairs, wholeNumber } from '../reading/terms.js';
import type { MaskSyntax, OnExisting, PolicyKind } from '../statement.js';
import { createPolicy } from './create-policy.js';
import { COMMENT, forEach, type Grammar, type Parsed, type Rule } from './grammar.js';
import { onTarget, target } from './targets.js';

const KINDS: Choices<PolicyKind> = { 'ROW FILTER': 'ROW FILTER', 'COLUMN MASK': 'COLUMN MASK' };
const POLICY_CLAUSES = {
  withTags: { 'WITH TAGS': tagPairs },
  when: { WHEN: (cursor: Cursor) => tagPredicateOf(expression(cursor), 'table') },
  to: { TO: principals },
  except: { EXCEPT: principals },
  ...COMMENT,
};

function policyName(cursor: Cursor): string {
  if (cursor.sees('ON') && cursor.peek(1).key !== 'ON') cursor.fail('the name of the policy');
  return identifier(cursor, 'the name of the policy');
}

function createRowFilter(cursor: Cursor, onExisting: OnExisting, restrictive: boolean): Parsed {
  const head = { name: policyName(cursor), onExisting, on: onTarget(cursor), restrictive };
  const { filter = cursor.fail(), ...rest } = clauses(cursor, {
    filter: { AS: writtenExpression },
    ...POLICY_CLAUSES,
  });
  return { kind: 'createRowFilter', ...head, expression: filter, withTags: [], except: [], ...rest };
}

function createColumnMask(cursor: Cursor, onExisting: OnExisting): Parsed {
  const head = { name: policyName(cursor), onExisting, on: onTarget(cursor) };
  const { mask = cursor.fail(), ...rest } = clauses(cursor, {
    column: { COLUMN: dottedName },
    matchColumns: { 'MATCH COLUMNS': () => tagPredicateOf(expression(cursor), 'column') },
    mask: {
      USING: builtInMask,
      AS: (): MaskSyntax => ({ kind: 'EXPRESSION', expression: writtenExpression(cursor) }),
    },
    ...POLICY_CLAUSES,
  });
  return { kind: 'createColumnMask', ...head, mask, withTags: [], except: [], ...rest };
}

function builtInMask(cursor: Cursor): MaskSyntax {
  const kind = cursor.choose({
    HIDE: 'HIDE',
    NULL: 'NULL',
    REDACT: 'REDACT',
    HASH: 'HASH',
    LAST: 'LAST',
  } as const);
  if (!kind) cursor.fail(undefined, 'A mask that is an expression follows AS.');
  if (kind === 'LAST') return { kind, count: cursor.parenthesized(() => wholeNumber(cursor)) };
  if (cursor.skip('( )') || kind !== 'REDACT') return { kind };
  return cursor.sees('(') || cursor.peek().kind === 'string'
    ? { kind, constant: writtenExpression(cursor) }
    : { kind };
}

function dropPolicy(cursor: Cursor, of?: PolicyKind): Parsed {
  return {
    kind: 'dropPolicy',
    of,
    ifExists: cursor.accept('IF EXISTS'),
    name: policyName(cursor),
    on: onTarget(cursor),
  };
}

function renamePolicy(cursor: Cursor, of: PolicyKind): Parsed {
  const policy = { of, name: policyName(cursor), on: onTarget(cursor) };
  cursor.expect('RENAME TO');
  return { kind: 'renamePolicy', ...policy, to: identifier(cursor) };
}

/** After DESCRIBE, where POLICY could also be the name of a table. */
export function describePolicy(cursor: Cursor): Parsed | undefined {
  if (!cursor.acceptBeforeName('POLICY')) return undefined;
  return { kind: 'describePolicy', name: policyName(cursor), on: onTarget(cursor) };
}

export const POLICIES: Grammar = {
  creates: {
    'ROW FILTER': (cursor, onExisting) => createRowFilter(cursor, onExisting, false),
    'RESTRICTIVE ROW FILTER': (cursor, onExisting) => createRowFilter(cursor, onExisting, true),
    'COLUMN MASK': createColumnMask,
    POLICY: (cursor, onExisting) => createPolicy(cursor, policyName(cursor), onExisting),
  },
  statements: {
    ...forEach(
      'DROP',
      KINDS,
      (of): Rule =>
        (cursor) =>
          dropPolicy(cursor, of),
    ),
    ...forEach(
      'ALTER',
      KINDS,
      (of): Rule =>
        (cursor) =>
          renamePolicy(cursor, of),
    ),
    'SHOW ROW FILTERS ON': (cursor) => ({ kind: 'showPolicies', of: 'ROW FILTER', on: target(cursor) }),
    'SHOW COLUMN MASKS ON': (cursor) => ({ kind: 'showPolicies', of: 'COLUMN MASK', on: target(cursor) }),
    'SHOW POLICIES ON': (cursor) => ({ kind: 'showPolicies', on: target(cursor) }),
    'SHOW EFFECTIVE POLICIES ON': (cursor) => ({ kind: 'showPolicies', on: target(cursor), effective: true }),
    'DROP POLICY': (cursor) => dropPolicy(cursor),
    'SHOW FINDINGS': (cursor) => ({
      kind: 'showFindings',
      ...clauses(cursor, { on: { ON: target, FOR: target, IN: target } }),
    }),
  },
};
