// SQL and policy files accept the same.
export const MAX_NAME_LENGTH = 255;
export const MAX_COMMENT_LENGTH = 65_536;
export const MAX_TAG_VALUE_LENGTH = 1000;
export const MAX_LAST_COUNT = 1000;

export const FUNCTION_LIMITS = Object.freeze({
  /** Characters in the parameters and the body. */
  length: 65_536,
  /** Levels of functions that call functions. */
  depth: 16,
  /** Terms that inlining adds to one statement, policy or function. */
  terms: 100_000,
});
