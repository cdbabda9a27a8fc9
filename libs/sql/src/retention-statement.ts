import type { Name, OnExisting, TagPair, Target } from './statement.js';

interface Run {
  readonly table: Name;
  readonly dryRun?: boolean;
  readonly async?: boolean;
}

interface Attached {
  readonly name: string;
  readonly on: Target;
}

interface NewAttached extends Attached {
  readonly onExisting: OnExisting;
  readonly comment?: string;
}

export interface RetentionStatementFields {
  vacuum: Run & { readonly retain?: string; readonly force?: boolean };
  enforceRetention: Run;
  showRetention: { readonly table: Name };
  showRetentionRuns: { readonly table: Name; readonly limit?: number };
  createLegalHold: NewAttached;
  dropLegalHold: Attached & { readonly ifExists: boolean };
  showLegalHolds: { readonly on?: Target };
  createRetentionFloor: NewAttached & { readonly keep: string; readonly withTags?: readonly TagPair[] };
  dropRetentionFloor: Attached & { readonly ifExists: boolean };
  showRetentionFloors: { readonly on?: Target };
}
