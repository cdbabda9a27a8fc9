import { FUNCTIONS } from '#lib/expr';
import { AGGREGATES } from './check/aggregate-functions.js';
import { WINDOW_FUNCTIONS } from './check/window-functions.js';

/** The functions that a query can call, under their main names and in order. */
export const FUNCTION_NAMES: readonly string[] = [
  ...new Set([...FUNCTIONS.keys(), ...AGGREGATES.keys(), ...WINDOW_FUNCTIONS.keys()]),
].toSorted();
