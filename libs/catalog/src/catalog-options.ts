export interface CatalogOptions {
  readonly dataDirectory: string;
  /** Local tables must lie under one of these or under the data directory's warehouse. */
  readonly allowedPaths: readonly string[];
  /** 0 for no limit. */
  readonly scansPerPrincipal?: number | undefined;
  /** The longest wait between two looks at a table's log. 0 turns following off. */
  readonly followSeconds?: number | undefined;
  readonly snapshotCacheBytes?: number | undefined;
  readonly fileCacheBytes?: number | undefined;
  readonly rewriteCacheBytes?: number | undefined;
  readonly gatewayWaitSeconds?: number | undefined;
  readonly memoryLimitBytes?: number | undefined;
  readonly queryTimeoutSeconds?: number | undefined;
  readonly queryMemoryBytes?: number | undefined;
  readonly querySpillBytes?: number | undefined;
}

export const CATALOG_OPTIONS = Symbol('CatalogOptions');
