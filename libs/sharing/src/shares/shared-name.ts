import { WeirError } from '#lib/errors';
import { formatName, type Name } from '#lib/sql';

const MAX_LENGTH = 255;

/** Clients put these names into URLs unescaped, and split `share.schema.table` at its periods. */
const UNFIT = /[\s./?#%\p{Cc}\p{Cs}]/u;

export const isSharable = (part: string): boolean =>
  part !== '' && part.length <= MAX_LENGTH && !UNFIT.test(part);

export function requireSharable(name: Name, suggestion?: string): void {
  if (name.every(isSharable)) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `Delta Sharing cannot carry the name ${formatName(name)}: each part has 1 to ${MAX_LENGTH} characters, and no space or any of . / ? # %`,
    { suggestion },
  );
}

/** The schema and the name under which a table is shared. An alias of one part keeps the table's schema. */
export function sharedNameOf(table: Name, alias: Name = []): { schema: string; name: string } {
  if (alias.length > 2) {
    throw new WeirError('INVALID_ARGUMENT', `A shared table is named schema.table, not ${formatName(alias)}`);
  }
  const [schema = '', name = ''] = [...table.slice(1, 3 - alias.length), ...alias].map((part) =>
    part.toLowerCase(),
  );
  requireSharable([schema, name], 'Share it under another name with AS schema.table.');
  return { schema, name };
}
