import { didYouMean, WeirError } from '#lib/errors';
import type { Token } from './lexer.js';

const MOST_OFFERED = 12;
const LONGEST_QUOTED = 30;

/** Never quotes a string, and nothing at all where the text may hold a secret. */
export function unexpectedToken(
  token: Token,
  previous: Token | undefined,
  expected: readonly string[],
  secretive: boolean,
  advice?: string,
): WeirError {
  const found = describeToken(token, secretive);
  const problem =
    expected.length > 0 ? `Expected ${offer(expected)}, but found ${found}` : `Did not expect ${found}`;
  const suggestion = (secretive ? undefined : suggest(token, previous, expected)) ?? advice;
  return new WeirError('SYNTAX_ERROR', problem, {
    position: { line: token.line, column: token.column },
    suggestion,
  });
}

function describeToken({ kind, value, key }: Token, secretive: boolean): string {
  if (kind === 'end' || key === ';') return 'the end of the statement';
  if (kind === 'string') return 'a string';
  if (secretive) return 'something else';
  if (kind === 'backticked') return 'a name in backticks';
  // A long word is more likely a pasted token than a keyword.
  if (value.length > LONGEST_QUOTED) return `a long ${kind}`;
  if (/\p{C}/u.test(value))
    return `the character U+${value.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;
  return `"${value}"`;
}

function offer(expected: readonly string[]): string {
  const firstWords = (phrases: readonly string[]): string[] => [
    ...new Set(phrases.map((p) => (/^[A-Z]/.test(p) ? p.split(' ')[0]! : p))),
  ];
  const all = expected.length > MOST_OFFERED ? firstWords(expected) : expected;
  const shown = all.map((phrase) => (/^\w/.test(phrase) ? phrase : `"${phrase}"`));
  return shown.length === 1 ? shown[0]! : `${shown.slice(0, -1).join(', ')} or ${shown.at(-1)}`;
}

function suggest(token: Token, previous: Token | undefined, expected: readonly string[]): string | undefined {
  if (/^[‘’“”]$/.test(token.key)) return "Use straight quotes: 'text'.";
  if (/^[-@./:]$/.test(token.key) && previous?.kind === 'word' && previous.end === token.start) {
    return `Put backticks around a name that contains "${token.key}".`;
  }
  if (token.kind !== 'word') return undefined;
  const keywords = expected.filter((phrase) => /^[A-Z]/.test(phrase)).map((phrase) => phrase.split(' ')[0]!);
  return didYouMean(token.value, keywords);
}
