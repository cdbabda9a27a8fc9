import type { DataType, Scalar } from './data-type.js';
import type { ArithmeticOperator, ComparisonOperator } from './syntax.js';

/**
 * A subquery on a mapping table, split so that it can be answered before the scan. `inner` expressions
 * and `where` read only the mapping table; `outer` expressions read only the governed table.
 */
export interface Lookup {
  /** The id that the scope gave the mapping table. */
  readonly tableId: string;
  readonly tableName: readonly string[];
  readonly where: Expr;
  /** The equalities that correlate the two tables. Both sides of one have the same type. */
  readonly keys: readonly { readonly outer: Expr; readonly inner: Expr }[];
  /** The operand and the selected value of `IN (SELECT …)`. Absent for EXISTS. */
  readonly member?: { readonly outer: Expr; readonly inner: Expr };
}

/**
 * A checked expression. Operands that meet have one type, with casts made explicit. Logic is
 * three-valued, and no expression can fail on a row: a bad cast, an overflow or a division by zero is NULL,
 * so that no error can depend on a row that the reader may not see.
 */
export type Expr = { readonly type: DataType } & (
  | { readonly kind: 'literal'; readonly value: Scalar }
  /** A column or a field nested in structs, by its logical names as the schema spells them. */
  | { readonly kind: 'column'; readonly path: readonly string[] }
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Expr[] }
  | { readonly kind: 'not' | 'isNull'; readonly operand: Expr }
  /** `lenient` marks TRY_CAST, whose NULL a write accepts. */
  | { readonly kind: 'cast'; readonly operand: Expr; readonly lenient?: true }
  | {
      readonly kind: 'compare';
      readonly operator: ComparisonOperator;
      readonly left: Expr;
      readonly right: Expr;
    }
  | {
      readonly kind: 'arithmetic';
      readonly operator: ArithmeticOperator;
      readonly left: Expr;
      readonly right: Expr;
    }
  | { readonly kind: 'in'; readonly operand: Expr; readonly list: readonly Expr[] }
  /** TRUE where the operands equal one of the rows and otherwise FALSE, never NULL. Rows hold no NULL. */
  | {
      readonly kind: 'inSet';
      readonly operands: readonly Expr[];
      readonly rows: readonly (readonly Scalar[])[];
    }
  /** The pattern is constant, with a backslash as its escape. */
  | { readonly kind: 'like'; readonly operand: Expr; readonly pattern: string }
  | {
      readonly kind: 'case';
      readonly branches: readonly { readonly when: Expr; readonly result: Expr }[];
      readonly otherwise: Expr;
    }
  | { readonly kind: 'call'; readonly name: string; readonly args: readonly Expr[] }
  | { readonly kind: 'lookup'; readonly lookup: Lookup }

  // Masks are compiled to the following; users cannot write them.
  /** SHA-256, in hex, of the key and the text. The tree holds only the key's id. */
  | { readonly kind: 'keyedHash'; readonly operand: Expr; readonly keyId: string }
  /** A struct of `type`, with one value for each of its fields. */
  | { readonly kind: 'struct'; readonly values: readonly Expr[] }
  | { readonly kind: 'field'; readonly operand: Expr; readonly name: string }
  /** An array with each element, or a map with each value, replaced by `body`. */
  | { readonly kind: 'transform'; readonly operand: Expr; readonly variable: string; readonly body: Expr }
  | { readonly kind: 'variable'; readonly name: string }
);

export type ExprOf<Kind extends Expr['kind']> = Expr & { readonly kind: Kind };
