import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Destination } from '#lib/governed-read';

export const BASE_PATH = '/api/2.1/unity-catalog';
export const GOVERNED_PATH = '/governed';

/** Each mount serves the whole API. They differ in where they send engines for a table's files. */
export const MOUNTS = [
  { door: 'unity', prefix: BASE_PATH, destination: 'storage' },
  { door: 'unity-governed', prefix: GOVERNED_PATH + BASE_PATH, destination: 'gateway' },
] as const;

/** The destination of the mount whose route took the request. */
export const MountDestination = createParamDecorator((_: unknown, context: ExecutionContext): Destination => {
  const route = context.switchToHttp().getRequest<FastifyRequest>().routeOptions.url;
  const mount = MOUNTS.find(({ prefix }) => route?.startsWith(prefix));
  if (!mount) throw new Error(`${route} is no route of the Unity API`);
  return mount.destination;
});

/** A controller's path under every mount. */
export function mounted(path = ''): string[] {
  return MOUNTS.map(({ prefix }) => `${prefix}/${path}`);
}
