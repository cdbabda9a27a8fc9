import { CHOICE_FUNCTIONS } from './choices.js';
import { COLLECTION_FUNCTIONS } from './collections.js';
import { DATE_PART_FUNCTIONS } from './date-parts.js';
import { DATE_FUNCTIONS } from './dates.js';
import { MASK_FUNCTIONS } from './mask.js';
import { NUMBER_FUNCTIONS } from './numbers.js';
import { PATTERN_FUNCTIONS } from './patterns.js';
import { SESSION_FUNCTIONS } from './session.js';
import type { Call, SqlFunction } from './sql-function.js';
import { SLICE_FUNCTIONS } from './text-slices.js';
import { TEXT_FUNCTIONS } from './text.js';

/** Every function that a checked expression can call. */
export const FUNCTIONS: ReadonlyMap<string, SqlFunction> = new Map(
  [
    SESSION_FUNCTIONS,
    TEXT_FUNCTIONS,
    SLICE_FUNCTIONS,
    PATTERN_FUNCTIONS,
    MASK_FUNCTIONS,
    NUMBER_FUNCTIONS,
    CHOICE_FUNCTIONS,
    DATE_FUNCTIONS,
    DATE_PART_FUNCTIONS,
    COLLECTION_FUNCTIONS,
  ].flatMap((table) => Object.entries(table)),
);

export function functionOf(call: Call): SqlFunction {
  const found = FUNCTIONS.get(call.name);
  if (!found) throw new Error(`${call.name} is not a function`);
  return found;
}
