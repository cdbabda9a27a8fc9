import type { AppendOptions } from '../operations/append.js';
import type { AppendInput } from '../rows/append-input.js';
import type { Assignments } from '../rows/assignments.js';
import type { Expression } from '../rows/expressions.js';

interface Clause {
  /** Of a list's clauses, the first whose condition is TRUE applies. Only the last may have none. */
  readonly when?: Expression | undefined;
}

type ChangeClause<Values> = Clause &
  ({ readonly action: 'update'; readonly set: Values } | { readonly action: 'delete' });

/** Expressions name columns as `target.id` and `source.id`. `'*'` takes each column from the source's of that name. */
export interface MergeOptions extends AppendOptions {
  readonly source: AppendInput;
  readonly on: Expression;
  readonly matched?: readonly ChangeClause<Assignments | '*'>[] | undefined;
  readonly notMatched?: readonly (Clause & { readonly values: Assignments | '*' })[] | undefined;
  readonly notMatchedBySource?: readonly ChangeClause<Assignments>[] | undefined;
}
