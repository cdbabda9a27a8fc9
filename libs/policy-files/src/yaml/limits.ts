export const FOLDER_LIMITS = {
  files: 10_000,
  characters: 16_000_000,
  /** Parsing takes hundreds of bytes for each, so characters alone do not bound the memory. */
  tokensInFile: 500_000,
  tokens: 4_000_000,
  /** Counted each time that an alias repeats them. */
  aliasedValues: 500_000,
  depth: 50,
} as const;

/** What is left of the folder's limits. */
export interface Budget {
  aliasedValues: number;
  tokens: number;
}
