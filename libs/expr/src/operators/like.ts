import { quoteText, type Dialect } from '../print/quoting.js';

const ANY_TEXT = Symbol('%');
const ANY_CHARACTER = Symbol('_');
type Piece = string | typeof ANY_TEXT | typeof ANY_CHARACTER;

/** The pattern with a backslash as its escape, or undefined if it escapes something other than %, _ or the escape. */
export function normalizePattern(pattern: string, escape = '\\'): string | undefined {
  let normal = '';
  let escaping = false;
  for (const character of pattern) {
    if (escaping) {
      if (character !== '%' && character !== '_' && character !== escape) return undefined;
      normal += character.replace(/[%_\\]/, '\\$&');
      escaping = false;
    } else if (character === escape) escaping = true;
    else normal += character === '\\' ? '\\\\' : character;
  }
  return escaping ? undefined : normal;
}

function piecesOf(pattern: string): Piece[] {
  return (pattern.match(/\\?./gsu) ?? []).map((piece) => {
    if (piece === '%') return ANY_TEXT;
    return piece === '_' ? ANY_CHARACTER : piece.replace(/^\\/, '');
  });
}

export function matchesLike(text: string, pattern: string): boolean {
  return matchesPieces(Array.from(text), piecesOf(pattern));
}

/** Tests whether a text matches any of the patterns, which are parsed once. */
export function likeAny(patterns: readonly string[]): (text: string) => boolean {
  const parsed = patterns.map(piecesOf);
  return (text) => {
    const characters = Array.from(text);
    return parsed.some((pieces) => matchesPieces(characters, pieces));
  };
}

/** Goes back only to the latest %, so the time is at most the product of the two lengths. */
function matchesPieces(characters: readonly string[], pieces: readonly Piece[]): boolean {
  let [at, piece, retryAt, retryPiece] = [0, 0, 0, -1];
  while (at < characters.length) {
    if (pieces[piece] === ANY_TEXT) [retryAt, retryPiece] = [at, ++piece];
    else if (pieces[piece] === ANY_CHARACTER || pieces[piece] === characters[at])
      [at, piece] = [at + 1, piece + 1];
    else if (retryPiece >= 0) [at, piece] = [++retryAt, retryPiece];
    else return false;
  }
  return pieces.slice(piece).every((rest) => rest === ANY_TEXT);
}

export function likeSql(operand: string, pattern: string, dialect: Dialect): string {
  const pieces = piecesOf(pattern);
  const escapes = pattern.includes('\\');
  const backtracks =
    pieces.filter((piece) => piece === ANY_TEXT).length > 1 && pieces.includes(ANY_CHARACTER);
  if (dialect === 'duckdb' && (escapes || backtracks)) {
    // DuckDB's general LIKE takes exponential time on some patterns; its regular expressions never do.
    return `regexp_full_match(${operand}, ${quoteText(pieces.map(regexOf).join(''), dialect)}, 's')`;
  }
  return `(${operand} LIKE ${quoteText(pattern, dialect)}${escapes && dialect === 'trino' ? " ESCAPE '\\'" : ''})`;
}

function regexOf(piece: Piece): string {
  if (piece === ANY_TEXT) return '.*';
  if (piece === ANY_CHARACTER) return '.';
  return /^[A-Za-z\d]$/.test(piece) ? piece : `\\x{${piece.codePointAt(0)!.toString(16)}}`;
}
