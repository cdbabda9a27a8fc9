import { rm, writeFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { Authenticator } from '#lib/identity';
import { AppModule } from './app.module.js';
import { listenFailure, preflight } from './configuration/preflight.js';
import type { ServerOptions } from './configuration/server-options.js';
import { ADDRESS_FILE } from './configuration/settings.js';
import { loadTls } from './configuration/tls.js';
import { createGatewayServer } from './doors/gateway/gateway-server.js';
import { S3Door } from './doors/gateway/s3-door.js';
import { createAdapter } from './http/adapter.js';
import { authenticateRequests } from './http/authentication.js';
import { RateLimit } from './http/rate-limit.js';
import { createLogger } from './logging/logger.js';
import { nestLoggerFor } from './logging/nest-logger.js';
import { recordRequests } from './logging/request-log.js';
import { Metrics } from './operations/metrics.js';

/** How long running requests get to finish when the server closes. */
const DRAIN_MS = 10_000;

export interface RunningServer {
  readonly url: string;
  /** The S3 endpoint, which is `url` unless the gateway has a port of its own. */
  readonly gatewayUrl: string;
  /** Every route, such as `POST /api/sql`. */
  readonly routes: readonly string[];
  service<T>(type: Type<T>): T;
  close(): Promise<void>;
}

export async function startServer(given: ServerOptions): Promise<RunningServer> {
  const options = await preflight(given);
  const logger = options.logger ?? createLogger(options.logLevel);
  const tls = await loadTls(options);
  let gateway: FastifyInstance | undefined;
  const adapter = createAdapter(tls, (request, response) => gateway?.routing(request, response));
  const fastify = adapter.getInstance();
  const routes: string[] = [];
  fastify.addHook('onRoute', ({ method, url }) => {
    routes.push(...[method].flat().map((verb) => `${verb} ${url}`));
  });

  const app = await NestFactory.create<NestFastifyApplication>(AppModule.forRoot(options), adapter, {
    abortOnError: false,
    bodyParser: false,
    logger: nestLoggerFor(logger),
  });
  const addressFile = join(options.dataDirectory, ADDRESS_FILE);
  const scheme = tls ? 'https' : 'http';
  let url: string;
  try {
    const [metrics, rateLimit] = [app.get(Metrics), app.get(RateLimit)];
    recordRequests(fastify, logger, metrics);
    authenticateRequests(fastify, app.get(Authenticator), rateLimit);
    await app.init();
    gateway = createGatewayServer({ main: fastify, door: app.get(S3Door), metrics, logger, tls, rateLimit });
    await gateway.ready();
    await app.listen(options.port, options.host).catch((cause: unknown) => {
      throw listenFailure(options, 'port', cause);
    });
    if (options.gatewayPort !== undefined) {
      await gateway.listen({ port: options.gatewayPort, host: options.host }).catch((cause: unknown) => {
        throw listenFailure(options, 'gatewayPort', cause);
      });
    }
    url = urlOf(fastify.server.address() as AddressInfo, scheme);
    if (!options.databaseUrl) await writeFile(addressFile, `${(tls && options.publicUrl) ?? url}\n`);
  } catch (error) {
    await gateway?.close().catch(() => undefined);
    await app.close().catch(() => undefined);
    throw error;
  }

  const ports = gateway.server.listening ? [fastify, gateway] : [fastify];
  return {
    url,
    gatewayUrl: gateway.server.listening ? urlOf(gateway.server.address() as AddressInfo, scheme) : url,
    routes,
    service: (type) => app.get(type),
    close: async () => {
      const deadline = setTimeout(
        () => ports.forEach(({ server }) => server.closeAllConnections()),
        DRAIN_MS,
      );
      // A connection that was busy when closing began would otherwise be kept alive until the deadline.
      const sweep = setInterval(() => ports.forEach(({ server }) => server.closeIdleConnections()), 50);
      try {
        // Requests end first, since they need the services that closing the application stops.
        await Promise.all(ports.map((each) => each.close()));
      } finally {
        clearTimeout(deadline);
        clearInterval(sweep);
        if (!options.databaseUrl) await rm(addressFile, { force: true });
        await app.close();
      }
    },
  };
}

function urlOf({ address, family, port }: AddressInfo, scheme: string): string {
  return `${scheme}://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
