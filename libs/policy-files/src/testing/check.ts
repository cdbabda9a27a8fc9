import type { Location, Problem } from '../yaml/problems.js';
import type { Engine } from './samples.js';

/** A test that has been read and is ready to run. */
export interface Check {
  readonly suite: string;
  readonly name: string;
  readonly location: Location;
  /** Resolves to nothing if it passes. */
  run(engine: Engine): Promise<{ failures: string[]; explanation: string[] } | undefined>;
}

export interface TestResult extends Omit<Check, 'run'> {
  readonly passed: boolean;
  readonly failures: readonly string[];
  readonly explanation: readonly string[];
}

export interface Validation {
  readonly valid: boolean;
  readonly problems: readonly Problem[];
}

export interface TestReport extends Validation {
  readonly results: readonly TestResult[];
}
