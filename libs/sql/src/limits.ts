import { WeirError, type Position } from '#lib/errors';
import { EXPRESSION_LIMITS } from '#lib/expr';

export const SQL_LIMITS = Object.freeze({
  /** Characters in one text, however many statements it holds. */
  scriptLength: 4_000_000,
  statementLength: 1_000_000,
  /** Items of any one list, and operands of one chain of AND or OR. */
  listLength: 50_000,
  /** SELECTs, VALUES and items of FROM in one statement. */
  relations: 1_000,
  /** Joins in one statement of another engine. */
  foreignJoins: 1_500,
  /** Levels of an expression or a type. */
  depth: EXPRESSION_LIMITS.depth,
  /** Characters in one part of a name. */
  nameLength: 1_024,
  nameParts: 100,
});

export function overLimit(what: string, limit: number, unit: string, position?: Position): WeirError {
  return new WeirError(
    'LIMIT_EXCEEDED',
    `${what} may have at most ${limit.toLocaleString('en-US')} ${unit}`,
    { position },
  );
}
