import { Logger } from '@nestjs/common';
import { withoutFileNames, type RegisteredTable } from '#lib/catalog';
import type { Spellings } from '#lib/core';
import { messageOf, WeirError } from '#lib/errors';

/** An error that is safe to record. A file's name can hold the value as a partition, so none is kept. */
export function withoutSubject(error: unknown, table: RegisteredTable, spellings: Spellings): WeirError {
  const discreet = withoutFileNames(error, table);
  if (discreet instanceof WeirError) {
    const suggestion = discreet === error ? discreet.suggestion : undefined;
    return new WeirError(discreet.code, spellings.blank(discreet.problem), { suggestion });
  }
  const text = spellings.blank(messageOf(error).replace(/\S*[/\\].*/s, '…'));
  new Logger('Erasure').error(`An erasure in ${table.securable.fullName} failed: ${text}`);
  return new WeirError('INTERNAL', "An internal error. The server's log has the details");
}
