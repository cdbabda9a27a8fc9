import type { Position } from '#lib/errors';
import type { DataType, Scalar } from './data-type.js';
import type { OrderSyntax, QuerySyntax, WindowSyntax } from './query-syntax.js';

export type ComparisonOperator = '=' | '<>' | '<' | '<=' | '>' | '>=' | '<=>';
export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%';

/** `SELECT … FROM table WHERE …` inside IN or EXISTS: all that a policy's subquery may be. */
export interface SubquerySyntax {
  readonly table: readonly string[];
  readonly alias?: string | undefined;
  /** Absent for EXISTS. */
  readonly select?: Syntax | undefined;
  readonly where?: Syntax | undefined;
}

/** The type and the default are SQL text. */
export interface ParameterSyntax {
  readonly name: string;
  readonly type: string;
  readonly default: string | null;
  readonly comment: string | null;
}

/** A function of the catalog, as the checker inlines it. */
export interface InlinedFunction {
  readonly name: string;
  readonly parameters: readonly {
    readonly name: string;
    readonly type: DataType;
    readonly default?: Syntax | undefined;
  }[];
  readonly returns?: DataType | undefined;
  readonly body: Syntax;
}

/** An expression as it was written: names are unresolved and nothing has a type. `check` makes it an Expr. */
export type Syntax = { readonly position?: Position } & (
  | {
      readonly kind: 'literal';
      readonly type: DataType;
      readonly value: Scalar;
      /** The call that it replaced, which still names a result's column. */
      readonly standsFor?: string;
    }
  | { readonly kind: 'interval'; readonly months: bigint; readonly microseconds: bigint }
  /** `mayBeText` marks another engine's "x", which Spark reads as a string and the others as a name. */
  | { readonly kind: 'name'; readonly parts: readonly string[]; readonly mayBeText?: true }
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Syntax[] }
  | { readonly kind: 'not' | 'negate' | 'isNull'; readonly operand: Syntax }
  | {
      readonly kind: 'compare';
      readonly operator: ComparisonOperator;
      readonly left: Syntax;
      readonly right: Syntax;
    }
  | {
      readonly kind: 'arithmetic';
      readonly operator: ArithmeticOperator;
      readonly left: Syntax;
      readonly right: Syntax;
    }
  | { readonly kind: 'between'; readonly operand: Syntax; readonly low: Syntax; readonly high: Syntax }
  | { readonly kind: 'in'; readonly operand: Syntax; readonly list: readonly Syntax[] }
  | {
      readonly kind: 'like';
      readonly operand: Syntax;
      readonly pattern: Syntax;
      readonly escape?: string;
      readonly ignoreCase: boolean;
    }
  | {
      readonly kind: 'case';
      readonly operand?: Syntax;
      readonly branches: readonly { readonly when: Syntax; readonly result: Syntax }[];
      readonly otherwise?: Syntax;
    }
  | { readonly kind: 'cast'; readonly operand: Syntax; readonly type: DataType; readonly lenient?: true }
  | {
      readonly kind: 'call';
      readonly name: string;
      readonly args: readonly Syntax[];
      readonly distinct?: true;
      readonly ignoreNulls?: boolean;
      readonly withinGroup?: readonly OrderSyntax[];
      readonly filter?: Syntax;
      readonly over?: WindowSyntax;
      /** Added after parsing, where the name is that of a function of the catalog. */
      readonly definition?: InlinedFunction;
    }
  /** As an argument, such as that of `count(*)`. */
  | { readonly kind: 'star'; readonly qualifier?: readonly string[] }
  | { readonly kind: 'lambda'; readonly parameters: readonly string[]; readonly body: Syntax }
  | { readonly kind: 'tuple'; readonly operands: readonly Syntax[] }
  | { readonly kind: 'inSubquery'; readonly operand: Syntax; readonly query: QuerySyntax }
  | { readonly kind: 'exists'; readonly query: QuerySyntax }
  /** One that stands for a value. */
  | { readonly kind: 'subquery'; readonly query: QuerySyntax }
);

export type SyntaxOf<Kind extends Syntax['kind']> = Syntax & { readonly kind: Kind };
