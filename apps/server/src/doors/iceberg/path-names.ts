import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { TablePath } from './protocol.js';

const NAMES = /^[^?]*?\/v1\/[^/?]+\/namespaces\/([^/?]+)(?:\/tables\/([^/?]+))?/;

const decoded = (name: string): string => decodeURIComponent(name.replaceAll('+', ' '));

/** The names in a request's path. Trino's client writes a space as a plus sign, and every client escapes a real one. */
export const PathNames = createParamDecorator((_: unknown, context: ExecutionContext) => {
  const { params, url } = context.switchToHttp().getRequest<FastifyRequest<{ Params: TablePath }>>();
  const [, schema, table] = NAMES.exec(url) ?? [];
  return { ...params, ...(schema && { schema: decoded(schema) }), ...(table && { table: decoded(table) }) };
});
