import { destination, pino, stdTimeFunctions, type LevelWithSilent, type Logger } from 'pino';
import { WeirError } from '#lib/errors';

export function createLogger(level: LevelWithSilent = 'info'): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: loggableError },
    },
    destination({ fd: 2, sync: true }),
  );
}

/**
 * The messages and properties of other libraries' errors quote SQL, parameters and data,
 * so of those only the kind and the place are logged.
 */
export function loggableError(error: unknown): Record<string, unknown> {
  if (error instanceof WeirError) return { code: error.code, message: error.message };
  if (!(error instanceof Error)) return { type: typeof error };
  const { code } = error as { code?: unknown };
  const { stack = '', message } = error;
  const start = stack.indexOf(message);
  const frames = start < 0 ? [] : stack.slice(start + message.length).match(/(?<=^ {4}at ).*/gm);
  return {
    type: error.constructor.name,
    code: typeof code === 'string' ? code : undefined,
    stack: frames ?? [],
  };
}
