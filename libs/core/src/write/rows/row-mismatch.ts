import { type ErrorCode, WeirError } from '#lib/errors';

/** What a message tells of the table's definition, which its writer may not be allowed to see. */
export type Disclosure =
  /** The name, type or fields of a top-level column. Without a name, of any column. */
  | { readonly kind: 'column'; readonly name: string | undefined }
  /** The text of a rule. Only a CHECK constraint has a name. */
  | { readonly kind: 'rule'; readonly name: string | undefined };

/** Rows do not fit a table's columns or rules. */
export class RowMismatch extends WeirError {
  constructor(
    code: ErrorCode,
    problem: string,
    readonly discloses: Disclosure,
    suggestion?: string,
  ) {
    super(code, problem, { suggestion });
  }
}

export const columnOf = ([name]: readonly string[]): Disclosure => ({ kind: 'column', name });
