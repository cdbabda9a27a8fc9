export const EXPRESSION_LIMITS = Object.freeze({
  /** Levels of operators, calls and parentheses. AND, OR and || are one level however long the chain. */
  depth: 100,
  /** Levels of functions, casts and divisions, implicit ones included. Each is many levels of an engine's SQL. */
  callDepth: 40,
  /** Terms, counting each repetition of an operand that BETWEEN, nullif and a simple CASE stand for. */
  terms: 250_000,
  /** How many times longer than its input a text can become. */
  textGrowth: 1_000,
  /** Characters that repeat, lpad and rpad produce. A longer result is NULL. */
  generatedText: 10_000,
  /** Characters in a LIKE pattern or a regular expression. */
  pattern: 1_000,
});
