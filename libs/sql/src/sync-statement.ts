import type { Name } from './statement.js';

interface Source {
  readonly from: string;
  readonly dryRun: boolean;
}

/** The fields of each statement that registers the tables under a prefix. */
export interface SyncStatementFields {
  syncSchema: Source & { readonly schema: Name; readonly async?: boolean };
  syncCatalog: Source & { readonly catalog: Name; readonly async?: boolean; readonly everyMinutes?: number };
  showSyncSchedules: { readonly catalog?: Name };
  dropSyncSchedule: { readonly id: string; readonly ifExists: boolean };
  showSyncReport: {
    readonly of: { readonly catalog: Name } | { readonly jobId: string };
    readonly limit?: number;
  };
}
