import type { LoggerService } from '@nestjs/common';
import type { Level, Logger } from 'pino';

/** Nest's own account of starting. A failure to start is thrown, and told once by the command. */
const STARTUP_CONTEXTS = new Set<unknown>([
  'ExceptionHandler',
  'GraphQLModule',
  'InstanceLoader',
  'NestApplication',
  'NestFactory',
  'RouterExplorer',
  'RoutesResolver',
]);

/** Sends what the libraries write with Nest's Logger to the server's log. */
export function nestLoggerFor(logger: Logger): LoggerService {
  const at =
    (level: Level) =>
    (message: unknown, ...rest: unknown[]): void => {
      const context = rest.at(-1);
      if (STARTUP_CONTEXTS.has(context)) return;
      const err = [message, ...rest].find((part) => part instanceof Error);
      logger[level]({ context, err }, typeof message === 'string' ? message : 'failure');
    };
  return { log: at('info'), warn: at('warn'), error: at('error'), fatal: at('fatal'), debug: at('debug') };
}
