import { SETTINGS } from '#server/settings';
import type { StoreFlags } from './command.js';

export const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

export function storePlaceOf(flags: StoreFlags): {
  databaseUrl: string | undefined;
  dataDirectory: string;
  /** False where only the default data directory is left. */
  isNamed: boolean;
} {
  const databaseUrl = variable(SETTINGS.databaseUrl.variable);
  const directory = flags.dataDir ?? variable(SETTINGS.dataDirectory.variable);
  return {
    databaseUrl,
    dataDirectory: directory ?? SETTINGS.dataDirectory.fallback,
    isNamed: (databaseUrl ?? directory) !== undefined,
  };
}
