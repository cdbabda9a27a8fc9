import { Logger } from '@nestjs/common';
import { redactPaths } from '#lib/catalog';
import type { Spellings } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { ErasureTarget } from './erasure-target.js';

/** An error that is safe to record. A file's name can hold the value as a partition, so none is kept. */
export function withoutSubject(error: unknown, table: ErasureTarget, spellings: Spellings): WeirError {
  const redacted = redactPaths(error, table);
  if (redacted instanceof WeirError) {
    const suggestion = redacted === error ? redacted.suggestion : undefined;
    return new WeirError(redacted.code, spellings.blank(redacted.problem), { suggestion });
  }
  const text = spellings.blank(withoutMessage(error));
  new Logger('Erasure').error(`An erasure in ${table.securable.fullName} failed: ${text}`);
  return new WeirError('INTERNAL', "An internal error. The server's log has the details");
}

/** Its class, its code and where it was thrown. A foreign error's message may quote any path or value. */
function withoutMessage(error: unknown): string {
  if (!(error instanceof Error)) return typeof error;
  const { name, code = '', stack = '' } = error as NodeJS.ErrnoException;
  const frames = stack.split('\n').filter((line) => line.startsWith('    at '));
  return [`${name} ${code}`.trim(), ...frames].join('\n');
}
