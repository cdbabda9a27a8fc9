export interface RetentionOptions {
  /** How long after its registration an external table is only reported on. */
  readonly retentionGraceDays?: number | undefined;
}

export const RETENTION_OPTIONS = Symbol('RetentionOptions');
