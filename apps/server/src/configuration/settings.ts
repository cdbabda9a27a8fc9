// The command reads this table to build its flags, so it imports nothing.

export interface Setting {
  readonly variable: string;
  /** Secrets have none, since every user of a machine can read a command line. */
  readonly flag?: string;
  readonly help: string;
  readonly fallback?: string;
  /** The flag may be repeated. The variable holds a list, separated as in PATH. */
  readonly repeatable?: true;
}

/** In the data directory, while a server with an embedded database runs: its URL. */
export const ADDRESS_FILE = 'server.url';

/** In the reply with a backup: the variable or the file that holds its master key, percent-encoded. */
export const MASTER_KEY_HEADER = 'weir-master-key-source';

export const SETTINGS = {
  dataDirectory: {
    variable: 'WEIR_DATA_DIR',
    flag: '--data-dir <dir>',
    help: 'holds the embedded database, the warehouse and caches',
    fallback: '.weir',
  },
  host: {
    variable: 'WEIR_HOST',
    flag: '--host <host>',
    help: 'the address to listen on',
    fallback: '127.0.0.1',
  },
  port: {
    variable: 'WEIR_PORT',
    flag: '--port <port>',
    help: 'the port to listen on; 0 takes a free one',
    fallback: '8080',
  },
  gatewayPort: {
    variable: 'WEIR_GATEWAY_PORT',
    flag: '--gateway-port <port>',
    help: 'a port for the S3 gateway alone, which also answers on --port; 0 takes a free one',
  },
  gatewayWaitSeconds: {
    variable: 'WEIR_GATEWAY_WAIT',
    flag: '--gateway-wait <seconds>',
    help: 'how long a request waits for a table or a file before it is told to retry, 20 by default',
  },
  allowedPaths: {
    variable: 'WEIR_ALLOW_PATH',
    flag: '--allow-path <dir>',
    help: 'a folder that local tables may lie under; repeatable',
    repeatable: true,
  },
  tlsCertificate: {
    variable: 'WEIR_TLS_CERT',
    flag: '--tls-cert <file>',
    help: 'a PEM certificate chain, to serve HTTPS',
  },
  tlsKey: { variable: 'WEIR_TLS_KEY', flag: '--tls-key <file>', help: "the certificate's PEM key" },
  requestsPerMinute: {
    variable: 'WEIR_RATE_LIMIT',
    flag: '--rate-limit <requests>',
    help: 'requests a minute for each principal, 600000 by default; 0 for no limit',
  },
  scansPerPrincipal: {
    variable: 'WEIR_SCAN_LIMIT',
    flag: '--scan-limit <scans>',
    help: 'scans that one principal runs at once, 4 by default; 0 for no limit',
  },
  logLevel: {
    variable: 'WEIR_LOG_LEVEL',
    flag: '--log-level <level>',
    help: 'debug, info, warn, error or silent',
    fallback: 'info',
  },
  followSeconds: {
    variable: 'WEIR_FOLLOW_SECONDS',
    flag: '--follow-seconds <seconds>',
    help: "the longest wait between two looks at a table's log, 30 by default; 0 turns following off",
  },
  retentionGraceDays: {
    variable: 'WEIR_RETENTION_GRACE_DAYS',
    flag: '--retention-grace-days <days>',
    help: 'how long a newly registered external table only gets retention reports, 7 by default',
  },
  snapshotCacheBytes: {
    variable: 'WEIR_SNAPSHOT_CACHE',
    flag: '--snapshot-cache <size>',
    help: 'memory for table snapshots, such as 512MB',
  },
  fileCacheBytes: {
    variable: 'WEIR_FILE_CACHE',
    flag: '--file-cache <size>',
    help: 'disk space for copies of remote data files',
  },
  memoryLimitBytes: {
    variable: 'WEIR_SCAN_MEMORY',
    flag: '--scan-memory <size>',
    help: 'memory for all running queries, and as much again for writes',
  },
  queryTimeoutSeconds: {
    variable: 'WEIR_QUERY_TIMEOUT',
    flag: '--query-timeout <seconds>',
    help: 'how long a query may run, not counting waits for its client; 3600 by default, 0 for no limit',
  },
  queryMemoryBytes: {
    variable: 'WEIR_QUERY_MEMORY',
    flag: '--query-memory <size>',
    help: 'memory for one query, beyond which it spills to disk; at most 1GB by default',
  },
  querySpillBytes: {
    variable: 'WEIR_QUERY_SPILL',
    flag: '--query-spill <size>',
    help: 'disk space that one query may spill to, 100GB by default',
  },
  rewriteCacheBytes: {
    variable: 'WEIR_REWRITE_CACHE',
    flag: '--rewrite-cache <size>',
    help: 'disk space for filtered and masked data files',
  },
  publicUrl: {
    variable: 'WEIR_PUBLIC_URL',
    flag: '--public-url <url>',
    help: "the server's address in profiles and file URLs; by default the one that each request used",
  },
  sharingUrls: {
    variable: 'WEIR_SHARING_URLS',
    flag: '--sharing-urls <signer>',
    help: 'weir, or storage to let unrestricted Delta Sharing readers fetch from S3 directly',
  },
  databaseUrl: {
    variable: 'WEIR_DATABASE_URL',
    help: 'a PostgreSQL URL; without it the database is embedded',
  },
  adminToken: {
    variable: 'WEIR_ADMIN_TOKEN',
    help: "the first admin's token; without it one is written to admin.token",
  },
  masterKey: {
    variable: 'WEIR_MASTER_KEY',
    help: 'encrypts the keys in the database; PostgreSQL needs it, and the embedded store makes master.key',
  },
  previousMasterKey: { variable: 'WEIR_PREVIOUS_MASTER_KEY', help: 'the master key that is being replaced' },
} as const satisfies Record<string, Setting>;

export type SettingName = keyof typeof SETTINGS;
export type SettingValues = { readonly [Name in SettingName]?: string | readonly string[] | undefined };
