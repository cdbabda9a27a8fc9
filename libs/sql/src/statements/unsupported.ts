import { hasCode, WeirError } from '#lib/errors';
import type { Token } from '../reading/lexer.js';
import { CLAUSES, OBJECT_KINDS, STATEMENTS } from './equivalents.js';

const BEFORE_OBJECT =
  /^(CREATE|ALTER|DROP|SHOW( GRANTS?( \S+)? ON)?|DESC(RIBE)?|REFRESH|(COMMENT|(UN)?SET TAG|(GRANT|DENY|REVOKE) .*?) ON) /;

const startsWith = (text: string, phrase: string): boolean => `${text} `.startsWith(`${phrase} `);

/**
 * For a statement that did not parse: if it is one of Databricks', an error that says what to do instead.
 * It quotes only known words, since the statement may hold a secret.
 */
export function explainUnsupported(error: unknown, tokens: readonly Token[]): unknown {
  if (!(error instanceof WeirError) || !hasCode(error, 'SYNTAX_ERROR') || !error.position) return error;
  const { position } = error;
  const words = tokens.map(({ kind, key }) => (kind === 'word' || kind === 'symbol' ? key : '?'));
  const at = tokens.findIndex(({ line, column }) => line === position.line && column === position.column);
  const text = words
    .join(' ')
    .replace(/^CREATE (OR (REPLACE|REFRESH) )?(EXTERNAL (?=TABLE))?/, 'CREATE ')
    .replace(/^(CREATE|ALTER) DATABASE /, '$1 SCHEMA ');
  const found = statementIn(text) ?? objectIn(text) ?? clauseIn(text, words, at);
  if (!found) return error;
  const [what, suggestion] = found;
  return new WeirError('NOT_SUPPORTED', `${what} is not supported`, { position, suggestion });
}

type Found = readonly [what: string, suggestion: string] | undefined;

function statementIn(text: string): Found {
  return Object.entries(STATEMENTS).find(([phrase]) => startsWith(text, phrase));
}

function objectIn(text: string): Found {
  if (!BEFORE_OBJECT.test(text)) return undefined;
  const rest = text.replace(BEFORE_OBJECT, '');
  return Object.entries(OBJECT_KINDS).find(
    ([kind]) => [kind, `${kind}S`].some((form) => startsWith(rest, form)) && !startsWith(rest, `${kind} .`),
  );
}

/** The longest of the statement's clauses that has the word `at` in it. */
function clauseIn(text: string, words: readonly string[], at: number): Found {
  const head = text.split(' ', 2).join(' ');
  const covers = (phrase: string): boolean =>
    phrase.split(' ').some((_, back, keys) => keys.every((key, i) => words[at - back + i] === key));
  const [clause] = Object.entries((at >= 0 && Object.hasOwn(CLAUSES, head) && CLAUSES[head]) || {})
    .filter(([phrase]) => covers(phrase))
    .sort(([a], [b]) => b.length - a.length);
  return clause && [`${head} … ${clause[0].replace(/ \($/, '')}`, clause[1]];
}
