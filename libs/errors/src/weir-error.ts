import { ERROR_STATUS, type ErrorCode } from './codes.js';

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

export interface WeirErrorOptions {
  readonly position?: Position | undefined;
  /** A whole sentence that says what to try instead. */
  readonly suggestion?: string | undefined;
  readonly refusal?: Refusal | undefined;
  readonly cause?: unknown;
}

/** An error whose message is meant for the user. Doors report every other error as INTERNAL. */
export class WeirError extends Error {
  override readonly name = 'WeirError';
  readonly position: Position | undefined;
  readonly suggestion: string | undefined;
  readonly refusal: Refusal | undefined;

  /** `problem` has no final full stop; the message adds it, with the position and the suggestion. */
  constructor(
    readonly code: ErrorCode,
    readonly problem: string,
    { position, suggestion, refusal, cause }: WeirErrorOptions = {},
  ) {
    const place = position ? ` (line ${position.line}, column ${position.column})` : '';
    super(`${problem}${place}.${suggestion ? ` ${suggestion}` : ''}`, { cause });
    this.position = position;
    this.suggestion = suggestion;
    this.refusal = refusal;
  }

  get status(): number {
    return ERROR_STATUS[this.code];
  }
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
