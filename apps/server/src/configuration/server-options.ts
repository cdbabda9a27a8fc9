import type { LevelWithSilent, Logger } from 'pino';
import type { OidcOptions } from '#lib/identity';

export interface ServerOptions {
  readonly dataDirectory: string;
  readonly host: string;
  /** 0 takes a free port. */
  readonly port: number;
  /** A second port, for the gateway alone. */
  readonly gatewayPort?: number | undefined;
  readonly gatewayWaitSeconds?: number | undefined;
  readonly allowedPaths: readonly string[];
  readonly tlsCertificate?: string | undefined;
  readonly tlsKey?: string | undefined;
  readonly requestsPerMinute?: number | undefined;
  readonly scansPerPrincipal?: number | undefined;
  readonly logLevel?: LevelWithSilent | undefined;
  /** Takes the place of the log on standard error. */
  readonly logger?: Logger | undefined;
  readonly followSeconds?: number | undefined;
  readonly retentionGraceDays?: number | undefined;
  readonly snapshotCacheBytes?: number | undefined;
  readonly fileCacheBytes?: number | undefined;
  readonly memoryLimitBytes?: number | undefined;
  readonly queryTimeoutSeconds?: number | undefined;
  readonly queryMemoryBytes?: number | undefined;
  readonly querySpillBytes?: number | undefined;
  readonly rewriteCacheBytes?: number | undefined;
  readonly publicUrl?: string | undefined;
  readonly sharingUrls?: 'weir' | 'storage' | undefined;
  readonly databaseUrl?: string | undefined;
  readonly adminToken?: string | undefined;
  readonly masterKey?: string | undefined;
  readonly previousMasterKey?: string | undefined;
  readonly oidc?: OidcOptions | undefined;
}
