import type { Position } from '#lib/errors';
import type { TagPredicate } from '#lib/expr';
import type { Name, PolicyKind, StatementFields, Target } from './statement.js';

/** The call that a filter or a mask in Databricks' spelling stands for. */
export interface PolicyCall {
  readonly name: Name;
  /** Each as SQL in Weir's own spelling. */
  readonly args: readonly string[];
  readonly position: Position;
}

export interface MaskCall {
  readonly column: Name;
  readonly call: PolicyCall;
}

/** What a statement that makes columns attaches to them. */
export interface InlinePolicies {
  readonly rowFilter?: PolicyCall | undefined;
  readonly masks?: readonly MaskCall[] | undefined;
}

/** The fields of each statement that spells a policy as Databricks does. */
export interface FunctionPolicyStatementFields {
  /** DROP has no call. */
  setRowFilter: { readonly table: Name; readonly call?: PolicyCall };
  setMask: { readonly table: Name; readonly column: Name; readonly call?: PolicyCall };
  createPolicy: Omit<StatementFields['createRowFilter'], 'restrictive' | 'expression'> & {
    readonly of: PolicyKind;
    readonly call: PolicyCall;
    readonly matchColumns?: TagPredicate;
  };
  describePolicy: { readonly name: string; readonly on: Target };
}
