import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { messageOf, WeirError } from '#lib/errors';
import type { ServerOptions } from './server-options.js';
import { loadTls } from './tls.js';

/** Lists all that would stop the server, before anything is created or migrated. Gives the options with absolute paths. */
export async function preflight(options: ServerOptions): Promise<ServerOptions> {
  const allowedPaths = options.allowedPaths.map((path) => resolve(path));
  const checks = await Promise.allSettled([
    ...allowedPaths.map(requireFolder),
    loadTls(options),
    requireFreePort(options, 'port'),
    requireFreePort(options, 'gatewayPort'),
  ]);
  const faults = checks.flatMap((check) => (check.status === 'rejected' ? [check.reason as WeirError] : []));
  if (faults.length === 1) throw faults[0];
  if (faults.length > 1)
    throw new WeirError('INVALID_CONFIGURATION', faults.map(({ problem }) => problem).join('; '));
  return { ...options, allowedPaths, dataDirectory: resolve(options.dataDirectory) };
}

type PortSetting = 'port' | 'gatewayPort';

async function requireFreePort(options: ServerOptions, setting: PortSetting): Promise<void> {
  const port = options[setting];
  if (port === undefined) return;
  if (setting === 'gatewayPort' && port !== 0 && port === options.port)
    throw new WeirError('INVALID_CONFIGURATION', '--gateway-port must differ from --port');
  const probe = createServer((socket) => socket.destroy()).listen(port, options.host);
  await once(probe, 'listening').catch((cause: unknown) => {
    throw listenFailure(options, setting, cause);
  });
  await once(probe.close(), 'close');
}

export function listenFailure(options: ServerOptions, setting: PortSetting, cause: unknown): WeirError {
  const { host, [setting]: port } = options;
  const { code } = cause as NodeJS.ErrnoException;
  if (code === 'EADDRINUSE') {
    return new WeirError('IN_USE', `Port ${port} on ${host} is already in use`, {
      suggestion: `Choose another with ${setting === 'port' ? '--port' : '--gateway-port'}, or 0 for any free one.`,
      cause,
    });
  }
  const isForeign = code === 'EADDRNOTAVAIL' || code === 'ENOTFOUND';
  const reason = isForeign ? 'it is not an address of this machine' : messageOf(cause);
  return new WeirError('INVALID_CONFIGURATION', `Cannot listen on ${host}, port ${port}: ${reason}`, {
    cause,
  });
}

async function requireFolder(path: string): Promise<void> {
  const problem = await stat(path).then(
    (entry) => (entry.isDirectory() ? undefined : 'is not a folder'),
    ({ code }: NodeJS.ErrnoException) => (code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`),
  );
  if (problem) throw new WeirError('INVALID_CONFIGURATION', `The allowed path ${path} ${problem}`);
}
