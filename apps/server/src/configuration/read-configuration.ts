import { delimiter } from 'node:path';
import { z } from 'zod';
import { WeirError } from '#lib/errors';
import { oidcOptionsFrom } from '#lib/identity';
import type { ServerOptions } from './server-options.js';
import { SETTINGS, type Setting, type SettingName, type SettingValues } from './settings.js';

const SIZE = /^(\d+(?:\.\d+)?) *(?:([KMGT])i?)?B?$/i;
const NOT_A_PORT = 'must be a number from 0 to 65535';

const text = z.string().min(1, 'must not be empty');
const port = z.string().regex(/^\d+$/, NOT_A_PORT).transform(Number).pipe(z.number().max(65_535, NOT_A_PORT));
const count = z
  .string()
  .regex(/^\d{1,9}$/, 'must be a whole number')
  .transform(Number);
const size = z
  .string()
  .regex(SIZE, 'must be a size such as 512MB or 2GB')
  .transform(bytesIn)
  .pipe(z.number().min(2 ** 20, 'must be at least 1MB'));

const SCHEMA = z.object({
  dataDirectory: text,
  host: text,
  port,
  gatewayPort: port.optional(),
  gatewayWaitSeconds: z
    .string()
    .regex(/^\d{1,4}$/, 'must be a whole number of seconds')
    .transform(Number)
    .optional(),
  allowedPaths: z.array(text).default([]),
  tlsCertificate: text.optional(),
  tlsKey: text.optional(),
  requestsPerMinute: count.optional(),
  scansPerPrincipal: count.optional(),
  logLevel: z.enum(
    ['debug', 'info', 'warn', 'error', 'silent'],
    'must be debug, info, warn, error or silent',
  ),
  followSeconds: z
    .string()
    .regex(/^\d{1,6}$/, 'must be a whole number of seconds')
    .transform(Number)
    .optional(),
  retentionGraceDays: z
    .string()
    .regex(/^\d{1,5}$/, 'must be a whole number of days')
    .transform(Number)
    .optional(),
  snapshotCacheBytes: size.optional(),
  fileCacheBytes: size.optional(),
  memoryLimitBytes: size.optional(),
  queryTimeoutSeconds: z
    .string()
    .regex(/^\d{1,6}$/, 'must be a whole number of seconds')
    .transform(Number)
    .optional(),
  queryMemoryBytes: size.optional(),
  querySpillBytes: size.optional(),
  rewriteCacheBytes: size.optional(),
  publicUrl: z
    .string()
    .regex(/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/, 'must be a URL such as https://weir.example.org')
    .optional(),
  sharingUrls: z.enum(['weir', 'storage'], 'must be weir or storage').optional(),
  databaseUrl: text.optional(),
  adminToken: text.optional(),
  masterKey: text.min(32, 'needs at least 32 characters').optional(),
  previousMasterKey: text.optional(),
} satisfies Record<SettingName, z.ZodType>);

/** A flag wins over its variable. Every fault is listed, by the name that was used and without its value. */
export function readConfiguration(flags: SettingValues, environment: NodeJS.ProcessEnv): ServerOptions {
  const values = Object.entries<Setting>(SETTINGS).map(([name, setting]) => [
    name,
    flags[name as SettingName] ?? variableOf(setting, environment) ?? setting.fallback,
  ]);
  const parsed = SCHEMA.safeParse(Object.fromEntries(values));
  const faults = (parsed.error?.issues ?? []).map(({ path, message }) => {
    const name = path[0] as SettingName;
    const { flag, variable }: Setting = SETTINGS[name];
    return `${flags[name] === undefined ? variable : flag?.split(' ')[0]} ${message}`;
  });
  try {
    const oidc = oidcOptionsFrom(environment);
    if (parsed.success) return { ...parsed.data, oidc };
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    faults.push(error.problem);
  }
  throw new WeirError('INVALID_CONFIGURATION', faults.join('; '));
}

/** An empty variable counts as unset, as Compose passes one that has no value. */
function variableOf(
  { variable, repeatable }: Setting,
  environment: NodeJS.ProcessEnv,
): string | string[] | undefined {
  const value = environment[variable]?.trim();
  if (!value) return undefined;
  return repeatable ? value.split(delimiter).filter(Boolean) : value;
}

function bytesIn(written: string): number {
  const [, number, unit] = SIZE.exec(written) ?? [];
  return Math.round(Number(number) * 1024 ** (unit ? 'KMGT'.indexOf(unit.toUpperCase()) + 1 : 0));
}
