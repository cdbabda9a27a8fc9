import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasCode } from '#lib/errors';
import { readConfiguration, startServer } from '#server';
import type { SettingValues } from '#server/settings';
import { tell } from '../output/messages.js';
import { serveUntilSignal } from '../serve/until-signal.js';
import { writeHospital } from './hospital.js';
import { writePipeline } from './pipeline.js';
import { giveTour } from './tour.js';

export async function runDemo(flags: SettingValues): Promise<void> {
  // Only these variables count: the demo must never touch a real database or data directory.
  const { WEIR_HOST, WEIR_PORT, WEIR_ADMIN_TOKEN } = process.env;
  const configured = readConfiguration(flags, { WEIR_HOST, WEIR_PORT, WEIR_ADMIN_TOKEN });
  const portWasChosen = Boolean(flags.port ?? WEIR_PORT);
  const adminToken = configured.adminToken ?? `demo_${randomBytes(24).toString('base64url')}`;

  const folder = await realpath(await mkdtemp(join(tmpdir(), 'weir-demo-')));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const lake = join(folder, 'lake');
  const dataDirectory = join(folder, 'server');
  const options = {
    ...configured,
    adminToken,
    dataDirectory,
    allowedPaths: [lake],
    logLevel: 'error',
  } as const;

  await serveUntilSignal(async () => {
    tell(`Writing a made-up hospital's Delta tables to ${lake}, and starting Weir…`);
    await writeHospital(lake);
    await writePipeline(lake);
    const server = await startServer(options).catch((error: unknown) => {
      if (portWasChosen || !hasCode(error, 'IN_USE')) throw error;
      tell(`Port ${options.port} is taken, so the demo uses a free one.`);
      return startServer({ ...options, port: 0 });
    });
    try {
      await giveTour({
        url: server.url,
        gatewayUrl: server.gatewayUrl,
        lake,
        adminToken,
        showsToken: configured.adminToken === undefined,
      });
    } catch (error) {
      await server.close();
      throw error;
    }
    return server;
  });
}
