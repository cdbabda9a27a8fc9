import { ERROR_STATUS, type ErrorCode } from './codes.js';
import { PUBLIC_TEXTS } from './public-texts.js';

/** A place in a text that a user wrote. Both numbers start at 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

/** Why access was really refused. It goes to the audit trail and never to the caller. */
export interface Refusal {
  readonly reason: string;
  readonly object?: { readonly id: string; readonly kind: string; readonly name: string };
}

/** Tells apart errors of one code, for the doors that answer them differently. */
export type Subcode = 'NOT_EMPTY' | 'NO_CATALOG' | 'NO_SCHEMA' | 'NO_TABLE';

export interface WeirErrorOptions {
  readonly subcode?: Subcode | undefined;
  readonly position?: Position | undefined;
  /** A whole sentence that says what to try instead. */
  readonly suggestion?: string | undefined;
  readonly refusal?: Refusal | undefined;
  /** The message names no location or file, although others with its code may. */
  readonly public?: boolean;
  /** The message names a location or a file, although others with its code do not. */
  readonly publicText?: string | undefined;
  readonly cause?: unknown;
}

/** An error whose message is meant for the user. Doors report every other error as INTERNAL. */
export class WeirError extends Error {
  override readonly name = 'WeirError';
  readonly subcode: Subcode | undefined;
  readonly position: Position | undefined;
  readonly suggestion: string | undefined;
  readonly refusal: Refusal | undefined;
  /** Set where the message is private: what to say in its place. */
  readonly publicText: string | undefined;

  /** `problem` has no final full stop; the message adds it, with the position and the suggestion. */
  constructor(
    readonly code: ErrorCode,
    readonly problem: string,
    { subcode, position, suggestion, refusal, cause, public: isPublic, publicText }: WeirErrorOptions = {},
  ) {
    const place = position ? ` (line ${position.line}, column ${position.column})` : '';
    super(`${problem}${place}.${suggestion ? ` ${suggestion}` : ''}`, { cause });
    this.subcode = subcode;
    this.position = position;
    this.suggestion = suggestion;
    this.refusal = refusal;
    this.publicText = isPublic ? undefined : (publicText ?? PUBLIC_TEXTS[code]);
  }

  get status(): number {
    return ERROR_STATUS[this.code];
  }
}

/** The same error, for someone who is known to be allowed its private text. */
export function asPublic(error: unknown): unknown {
  if (!(error instanceof WeirError) || error.publicText === undefined) return error;
  const { code, problem, subcode, position, suggestion, refusal, cause } = error;
  return new WeirError(code, problem, { subcode, position, suggestion, refusal, cause, public: true });
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is WeirError {
  return error instanceof WeirError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Closes an exhaustive switch: the call stops compiling when a case is missing. */
export function unreachable(value: never): never {
  throw new Error(`Unhandled case: ${String((value as { kind?: unknown } | null)?.kind ?? value)}`);
}
