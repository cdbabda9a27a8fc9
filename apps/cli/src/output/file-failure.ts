import { getSystemErrorMap } from 'node:util';
import { messageOf, WeirError } from '#lib/errors';

/** Names the file that the user gave, and the cause in the system's words. */
export function fileFailure(verb: 'read' | 'write', path: string, cause: unknown): WeirError {
  const { errno, code } = cause as NodeJS.ErrnoException;
  const reason = code === 'EISDIR' ? 'it is a folder' : getSystemErrorMap().get(errno ?? 0)?.[1];
  return new WeirError('INVALID_ARGUMENT', `Cannot ${verb} ${path}: ${reason ?? messageOf(cause)}`, {
    cause,
  });
}
