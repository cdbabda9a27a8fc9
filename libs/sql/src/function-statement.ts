import type { ParameterSyntax } from '#lib/expr';
import type { Name, OnExisting, WrittenExpression } from './statement.js';

export type { ParameterSyntax };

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
