import { WeirError } from '#lib/errors';
import { printLiteral } from './print/literals.js';
import type { Syntax } from './syntax.js';
import { Types } from './type-rules.js';

/** A null value stands for any. */
export interface TagTest {
  readonly op: 'has' | 'lacks';
  readonly key: string;
  readonly value: string | null;
}

/** A condition on tags, as it is stored. NOT is moved down to the tests, so SQL can tell them apart. */
export type TagPredicate =
  | TagTest
  | { readonly op: 'and' | 'or'; readonly operands: readonly TagPredicate[] }
  /** Some column of the table meets it. */
  | { readonly op: 'column'; readonly operand: TagPredicate };

/** Calls by which a policy finds a column of the governed table without naming it. */
export const COLUMN_FINDERS = ['column_tagged', 'column_matching', 'masked_column'];

/** Each with the number of its arguments. */
const TESTS = new Map([
  ['has_tag', 1],
  ['hastag', 1],
  ['has_tag_value', 2],
  ['hastagvalue', 2],
]);

export const TAG_TESTS = [...TESTS.keys()];

/** `of` says whose tags it looks at. */
export function tagPredicateOf(syntax: Syntax, of: 'table' | 'column', negated = false): TagPredicate {
  if (syntax.kind === 'not') return tagPredicateOf(syntax.operand, of, !negated);
  if (syntax.kind === 'and' || syntax.kind === 'or') {
    const operands = syntax.operands.map((operand) => tagPredicateOf(operand, of, negated));
    return joinTagPredicates((syntax.kind === 'and') === negated ? 'or' : 'and', operands);
  }
  const { position } = syntax;
  const [name, args] = syntax.kind === 'call' ? [syntax.name.toLowerCase(), syntax.args] : ['', []];
  if (name === 'has_column' && of === 'table' && args.length === 1) {
    if (!negated) return { op: 'column', operand: tagPredicateOf(args[0]!, 'column') };
    throw new WeirError('NOT_SUPPORTED', 'has_column() cannot stand under NOT', {
      position,
      suggestion: 'Tag the table, and use NOT has_tag().',
    });
  }
  const texts = args.flatMap((arg) =>
    arg.kind === 'literal' && typeof arg.value === 'string' && !/[\0\p{Cs}]/u.test(arg.value)
      ? arg.value
      : [],
  );
  const [key, value = null] = texts;
  if (key !== undefined && texts.length === args.length && TESTS.get(name) === args.length)
    return { op: negated ? 'lacks' : 'has', key: key.toLowerCase(), value };
  throw new WeirError(
    'NOT_SUPPORTED',
    "A condition on tags is made of has_tag('key') and has_tag_value('key', 'value'), with AND, OR and NOT",
    {
      position,
      suggestion:
        "To choose readers, use TO and EXCEPT, or is_member() and current_user_attribute() in the policy's expression.",
    },
  );
}

export function joinTagPredicates(op: 'and' | 'or', parts: readonly TagPredicate[]): TagPredicate {
  const operands = parts.flatMap((part) => (part.op === op ? part.operands : [part]));
  return operands.length === 1 ? operands[0]! : { op, operands };
}

/** Text that parses to the same predicate, and is the same for equal ones. */
export function printTagPredicate(predicate: TagPredicate): string {
  if ('operand' in predicate) return `has_column(${printTagPredicate(predicate.operand)})`;
  if ('operands' in predicate) {
    return predicate.operands
      .map((operand) =>
        'operands' in operand ? `(${printTagPredicate(operand)})` : printTagPredicate(operand),
      )
      .join(` ${predicate.op.toUpperCase()} `);
  }
  const { op, key, value } = predicate;
  const args = (value === null ? [key] : [key, value]).map((text) =>
    printLiteral(Types.string, text, 'spark'),
  );
  return `${op === 'lacks' ? 'NOT ' : ''}has_tag${value === null ? '' : '_value'}(${args.join(', ')})`;
}

export function tagTestsIn(predicate: TagPredicate | null | undefined): TagTest[] {
  if (!predicate) return [];
  if ('operand' in predicate) return tagTestsIn(predicate.operand);
  return 'operands' in predicate ? predicate.operands.flatMap(tagTestsIn) : [predicate];
}
