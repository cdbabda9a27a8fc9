import { WeirError, type ErrorCode, type Position } from '#lib/errors';
import { tooDeep } from '#lib/expr';
import { overLimit, SQL_LIMITS } from '../limits.js';
import { tokenize, type Token } from './lexer.js';
import type { Parameters } from './parameters.js';
import { unexpectedToken } from './syntax-error.js';

export type Choices<T> = Readonly<Record<string, T>>;

/**
 * A place in the tokens. A phrase is keywords or symbols with spaces between them. Whatever is looked for and
 * not found is remembered at the furthest token reached, so that an error can say what could have stood there.
 */
export class Cursor {
  /** From here on the text may hold a secret, so no error quotes any of it. */
  holdsSecrets = false;
  /** Secrets, which the text of a statement leaves out. */
  readonly blanked = new Set<Token>();
  index = 0;
  /** How many the statement has had so far. */
  relations = 0;
  /** Where the statement's latest parameter marker stood. */
  parameterAt: Position | undefined;
  /** Every name after FROM or JOIN so far, those of common tables included. */
  readonly tableNames: (readonly string[])[] = [];

  private readonly tokens: readonly Token[];
  private furthest = 0;
  private expected = new Set<string>();
  private depth = 0;
  private markers: Map<Token, number> | undefined;
  private closers: Map<number, number> | undefined;

  /** A `foreign` text is another engine's, to be traced and never run. It may use the forms of other dialects. */
  constructor(
    private readonly source: string,
    readonly parameters?: Parameters,
    readonly foreign = false,
  ) {
    this.tokens = tokenize(source);
  }

  peek(ahead = 0): Token {
    return this.tokens[Math.min(this.index + ahead, this.tokens.length - 1)]!;
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== 'end') this.index++;
    return token;
  }

  get position(): Position {
    const { line, column } = this.peek();
    return { line, column };
  }

  isName(ahead = 0): boolean {
    const { kind, start } = this.peek(ahead);
    // Spark reads "x" as a string, and other engines as a name.
    return kind === 'word' || kind === 'backticked' || (this.foreign && this.source[start] === '"');
  }

  get atEnd(): boolean {
    return this.peek().kind === 'end' || this.peek().key === ';';
  }

  /** Looks without consuming, and without offering the phrase in errors. */
  sees(phrase: string): boolean {
    return phrase.split(' ').every((key, i) => this.peek(i).key === key);
  }

  /** Consumes a phrase that is not worth offering in errors, such as an operator or a synonym. */
  skip(phrase: string): boolean {
    const seen = this.sees(phrase);
    if (seen) this.index += phrase.split(' ').length;
    return seen;
  }

  /** Consumes the first of the phrases that stands here, in a foreign text only. */
  skipForeign(...phrases: readonly string[]): boolean {
    return this.foreign && phrases.some((phrase) => this.skip(phrase));
  }

  /** Passes over tokens, and whole brackets, up to the phrase, a closing bracket or the statement's end. */
  skipUntil(phrase: string): void {
    for (let depth = 0; !this.atEnd; this.next()) {
      if (depth === 0 && (this.sees(')') || this.sees(phrase))) return;
      if (this.sees('(')) depth++;
      else if (this.sees(')')) depth--;
    }
  }

  skipBrackets(): void {
    this.parenthesized(() => this.skipUntil(')'));
  }

  accept(phrase: string): boolean {
    const keys = phrase.split(' ');
    const missing = keys.findIndex((key, i) => this.peek(i).key !== key);
    if (missing < 0) this.index += keys.length;
    else this.wanted(keys.slice(missing).join(' '), missing);
    return missing < 0;
  }

  /** Consumes a keyword only if a name follows, because otherwise the keyword is the name. */
  acceptBeforeName(phrase: string): boolean {
    const after = phrase.split(' ').length;
    if (this.sees(phrase) && !this.isName(after) && this.peek(after).kind !== 'string') return false;
    return this.accept(phrase);
  }

  expect(phrase: string): void {
    if (!this.accept(phrase)) this.fail();
  }

  /** Consumes the longest of the phrases that stands here. */
  choose<T>(choices: Choices<T>): T | undefined {
    const phrase = Object.keys(choices)
      .toSorted((a, b) => b.split(' ').length - a.split(' ').length)
      .find((candidate) => this.accept(candidate));
    return phrase === undefined ? undefined : choices[phrase];
  }

  list<T>(item: () => T, separator = ','): T[] {
    const items = [item()];
    while (separator === ',' ? this.accept(separator) : this.skip(separator)) {
      if (items.length === SQL_LIMITS.listLength)
        throw overLimit('A list', SQL_LIMITS.listLength, 'items', this.position);
      items.push(item());
    }
    return items;
  }

  parenthesized<T>(inside: () => T): T {
    this.expect('(');
    const result = inside();
    this.expect(')');
    return result;
  }

  /** Every recursive rule goes through here, which bounds the stack. */
  nested<T>(rule: () => T): T {
    if (++this.depth > SQL_LIMITS.depth) throw tooDeep(this.position);
    const result = rule();
    this.depth--;
    return result;
  }

  /** Queries are walked by recursion, also along a chain of joins, so their size is bounded too. */
  countRelation(): void {
    if (!this.foreign && ++this.relations > SQL_LIMITS.relations)
      throw overLimit('A statement', SQL_LIMITS.relations, 'SELECTs and tables', this.position);
  }

  /** A foreign text is bounded only in what makes its tree deeper: joins, and changes of the set operator. */
  countJoin(): void {
    if (this.foreign && ++this.relations > SQL_LIMITS.foreignJoins)
      throw overLimit('A statement', SQL_LIMITS.foreignJoins, 'joins', this.position);
  }

  /** How far ahead the token is that follows the bracket which opens at `ahead`. */
  pastBracket(ahead: number): number {
    if (!this.closers) {
      const open: number[] = [];
      this.closers = new Map();
      for (const [index, { key }] of this.tokens.entries()) {
        if (key === '(') open.push(index);
        else if (key === ')') this.closers.set(open.pop() ?? -1, index);
      }
    }
    return (this.closers.get(this.index + ahead) ?? this.tokens.length) + 1 - this.index;
  }

  /** How many `?` stand before the one here. */
  markerOrdinal(): number {
    this.markers ??= new Map(this.tokens.filter(({ key }) => key === '?').map((token, i) => [token, i]));
    return this.markers.get(this.peek())!;
  }

  /** The tokens from an earlier index up to here. */
  tokensSince(index: number): readonly Token[] {
    return this.tokens.slice(index, this.index);
  }

  textOf(first: Token, last = first): string {
    return this.source.slice(first.start, last.end);
  }

  /** `wanted` is in lower case, such as 'a name'. */
  fail(wanted?: string, suggestion?: string): never {
    if (wanted) this.wanted(wanted, 0);
    const at = Math.max(this.furthest, this.index);
    const expected = at === this.furthest ? [...this.expected] : [];
    throw unexpectedToken(
      this.peek(at - this.index),
      this.tokens[at - 1],
      expected,
      this.holdsSecrets,
      suggestion,
    );
  }

  error(code: ErrorCode, problem: string, suggestion?: string, position = this.position): WeirError {
    return new WeirError(code, problem, { position, suggestion });
  }

  private wanted(what: string, ahead: number): void {
    const at = this.index + ahead;
    if (at > this.furthest) [this.furthest, this.expected] = [at, new Set()];
    if (at === this.furthest) this.expected.add(what);
  }
}
