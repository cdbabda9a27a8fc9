import { WeirError, type Position } from '#lib/errors';
import { overLimit, SQL_LIMITS } from '../limits.js';
import { unescape } from './escapes.js';

export interface Token extends Position {
  readonly kind: 'word' | 'backticked' | 'string' | 'number' | 'symbol' | 'end';
  /** Without quotes and escapes. */
  readonly value: string;
  /** What a keyword or a symbol is matched against: a word in upper case, a symbol, and otherwise nothing. */
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

const BLANK = /\s+|--[^\r\n]*/y;
const WORD = /[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/uy;
const NUMBER = /(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?:bd|[lsydf])?(?![\p{L}\p{M}\p{N}_])/iuy;
const SYMBOL = /<=>|<=|>=|<>|!=|==|\|\||::|./suy;
const RAW_PREFIX = /r['"]/iy;

export function tokenize(source: string): Token[] {
  if (source.length > SQL_LIMITS.scriptLength)
    throw overLimit('A script', SQL_LIMITS.scriptLength, 'characters');
  return new Lexer(source).all();
}

class Lexer {
  private readonly tokens: Token[] = [];
  private offset = 0;
  private line = 1;
  private lineStart = 0;

  constructor(private readonly source: string) {
    if (source.startsWith('\uFEFF')) this.offset = this.lineStart = 1;
  }

  all(): Token[] {
    let first: Token | undefined;
    while (this.skipBlanks()) {
      const token = this.read();
      first = token.key === ';' ? undefined : (first ?? token);
      if (first && token.end - first.start > SQL_LIMITS.statementLength) {
        throw overLimit('A statement', SQL_LIMITS.statementLength, 'characters', {
          line: first.line,
          column: first.column,
        });
      }
    }
    this.emit('end', '', this.offset);
    return this.tokens;
  }

  private skipBlanks(): boolean {
    for (;;) {
      const blank = this.match(BLANK);
      if (blank) this.moveTo(this.offset + blank.length);
      else if (this.source.startsWith('/*', this.offset)) this.moveTo(this.endOfComment());
      else return this.offset < this.source.length;
    }
  }

  /** Comments nest, as in Spark. */
  private endOfComment(): number {
    const marks = /\/\*|\*\//g;
    marks.lastIndex = this.offset;
    let depth = 0;
    for (let mark = marks.exec(this.source); mark; mark = marks.exec(this.source)) {
      depth += mark[0] === '/*' ? 1 : -1;
      if (depth === 0) return marks.lastIndex;
    }
    throw this.unclosed('comment', '*/');
  }

  private read(): Token {
    const first = this.source[this.offset]!;
    if (first === '`' || first === "'" || first === '"') return this.quoted(first);
    // Another language's text, which only gets a clear refusal. Its quotes need not pair up.
    const opens = this.source.startsWith('$$', this.offset) && this.tokens.at(-1)?.key === 'AS';
    const closing = opens ? this.source.indexOf('$$', this.offset + 2) : -1;
    if (closing >= 0) return this.emit('symbol', '$$', closing + 2, '$$');
    if (this.match(RAW_PREFIX)) return this.rawString();
    const previous = this.tokens.at(-1);
    const continuesName =
      first === '.' && previous?.end === this.offset && ['word', 'backticked'].includes(previous.kind);
    const number = continuesName ? undefined : this.match(NUMBER);
    if (number) return this.emit('number', number, this.offset + number.length);
    const word = this.match(WORD);
    if (word)
      return this.emit('word', word, this.offset + word.length, /^\w+$/.test(word) ? word.toUpperCase() : '');
    const symbol = this.match(SYMBOL)!;
    return this.emit('symbol', symbol, this.offset + symbol.length, symbol);
  }

  private quoted(quote: string): Token {
    const { source, offset } = this;
    const isName = quote === '`';
    for (let i = offset + 1; i < source.length; i++) {
      if ((source[i] === '\\' && !isName) || (source[i] === quote && source[i + 1] === quote)) i++;
      else if (source[i] === quote) {
        const body = source.slice(offset + 1, i);
        return isName
          ? this.emit('backticked', body.replaceAll('``', '`'), i + 1)
          : this.emit('string', unescape(body, quote), i + 1);
      }
    }
    throw this.unclosed(isName ? 'name' : 'string', quote);
  }

  private rawString(): Token {
    const quote = this.source[this.offset + 1]!;
    const close = this.source.indexOf(quote, this.offset + 2);
    if (close < 0) throw this.unclosed('string', quote);
    return this.emit('string', this.source.slice(this.offset + 2, close), close + 1);
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.source)?.[0];
  }

  private emit(kind: Token['kind'], value: string, end: number, key = ''): Token {
    const token = {
      kind,
      value,
      key,
      start: this.offset,
      end,
      line: this.line,
      column: this.offset - this.lineStart + 1,
    };
    this.tokens.push(token);
    this.moveTo(end);
    return token;
  }

  private moveTo(end: number): void {
    for (; this.offset < end; this.offset++) {
      const character = this.source[this.offset];
      if (character === '\n' || (character === '\r' && this.source[this.offset + 1] !== '\n')) {
        this.line++;
        this.lineStart = this.offset + 1;
      }
    }
  }

  private unclosed(what: string, closer: string): WeirError {
    return new WeirError('SYNTAX_ERROR', `This ${what} is never closed`, {
      position: { line: this.line, column: this.offset - this.lineStart + 1 },
      suggestion: `End it with ${closer}${closer === "'" ? ", and write a quote inside it as ''" : ''}.`,
    });
  }
}
