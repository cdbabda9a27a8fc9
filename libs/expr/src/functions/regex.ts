import { WeirError } from '#lib/errors';
import { EXPRESSION_LIMITS } from '../limits.js';

/** What Java's and DuckDB's regular expressions share, one token at a time. */
const ESCAPE = String.raw`\\(?:[dDwWsStnrf]|x[\da-fA-F]{2}|[pP]\{(?:[LMNPSZ]|L[ul]|Nd)\}|[!-/:-@[-\x60{-~ ])`;
const CLASS_MEMBER = String.raw`(?:${ESCAPE}|(?!&&)[^\\[\]])`;
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\\[bB]|\[(?:\^|(?!\^))${CLASS_MEMBER}+\]|\((?:\?:|(?!\?))|\{\d+(?:,\d*)?\}|[^\\[({]`,
  'uy',
);
const MOST_REPETITIONS = 1000;
const MOST_STATES = 5000;

/** Refuses a pattern that an engine would refuse or read differently. Gives the number of its groups. */
export function checkRegex(pattern: string): number {
  const refuse = (why: string): WeirError =>
    new WeirError('INVALID_ARGUMENT', `The regular expression ${why}`, {
      suggestion: 'Look-around, back-references, named groups and possessive quantifiers are not supported.',
    });
  if (pattern.length > EXPRESSION_LIMITS.pattern) {
    throw new WeirError(
      'LIMIT_EXCEEDED',
      `A pattern may have at most ${EXPRESSION_LIMITS.pattern} characters`,
    );
  }
  const body = pattern.replace(/^\(\?[is]{1,2}\)/, '');
  const tokens: string[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < body.length;) {
    const at = TOKEN.lastIndex;
    const token = TOKEN.exec(body)?.[0];
    if (token === undefined)
      throw refuse(`cannot be read from ${JSON.stringify(body.slice(at, at + 12))} on`);
    tokens.push(token);
  }
  try {
    // In Unicode mode JavaScript is strict about ranges and quantifiers, but allows few escapes.
    RegExp(tokens.map(inUnicodeMode).join(''), 'u');
  } catch {
    throw refuse('is not valid');
  }
  if (statesOf(tokens) > MOST_STATES) {
    throw new WeirError('LIMIT_EXCEEDED', 'The regular expression repeats too much to be compiled');
  }
  return tokens.filter((token) => token === '(').length;
}

function inUnicodeMode(token: string): string {
  if (token === ']' || token === '}') return `\\${token}`;
  return token.replace(
    /\\([^A-Za-z])/g,
    (_, character: string) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );
}

/** An estimate of the compiled size. Nested counts multiply, and DuckDB refuses a product above 1,000. */
function statesOf(tokens: readonly string[]): number {
  const levels = [{ states: 0, repetitions: 1 }];
  let last = { states: 0, repetitions: 1 };
  for (const token of tokens) {
    if (token.startsWith('(')) {
      levels.push({ states: 0, repetitions: 1 });
      continue;
    }
    if (token === ')') last = levels.pop()!;
    else if (token.startsWith('{')) {
      const count = Math.max(1, ...token.match(/\d+/g)!.map(Number));
      last = { states: last.states * (count - 1), repetitions: last.repetitions * count };
    } else last = { states: /\\[pP]/.test(token) ? 100 : 1, repetitions: 1 };
    if (last.repetitions > MOST_REPETITIONS) return Infinity;
    const level = levels.at(-1)!;
    level.states += last.states;
    level.repetitions = Math.max(level.repetitions, last.repetitions);
  }
  return levels[0]!.states;
}

/** Splits a Java replacement into texts and the numbers of groups. */
export function replacementParts(replacement: string): (string | number)[] | undefined {
  const parts = replacement.match(/\\.|\$\d|./gsu) ?? [];
  if (parts.some((part) => part === '\\' || part === '$')) return undefined;
  return parts.map((part) => (part.startsWith('$') ? Number(part[1]) : part.replace(/^\\/, '')));
}
