import type { Name, OnExisting, WrittenExpression } from './statement.js';

/** The type and the default are SQL text. */
export interface ParameterSyntax {
  readonly name: string;
  readonly type: string;
  readonly default: string | null;
  readonly comment: string | null;
}

export interface FunctionStatementFields {
  createFunction: {
    readonly name: Name;
    readonly onExisting: OnExisting;
    readonly parameters: readonly ParameterSyntax[];
    readonly returns?: string | undefined;
    readonly comment?: string | undefined;
    /** CONTAINS SQL, which promises that the body reads no table. */
    readonly readsNoTable?: boolean | undefined;
    readonly body: WrittenExpression;
  };
  showFunctionImpact: { readonly name: Name };
}
