import { open } from 'node:fs/promises';
import { Backups } from '#lib/store';
import { migrations } from '#migrations';
import { fileFailure } from '../output/file-failure.js';
import { tell } from '../output/messages.js';
import type { StoreFlags } from './command.js';
import { storePlaceOf } from './store-place.js';

export async function restore(path: string, flags: StoreFlags): Promise<void> {
  const file = await open(path).catch((cause: unknown) => {
    throw fileFailure('read', path, cause);
  });
  try {
    if ((await file.stat()).isDirectory()) throw fileFailure('read', path, { code: 'EISDIR' });
    const { rows, createdAt } = await Backups.at(storePlaceOf(flags), migrations, (backups) =>
      backups.restore(file.createReadStream({ autoClose: false })),
    );
    tell(
      `Restored ${rows} rows as they were at ${createdAt}. Later revocations and legal holds are not in it.`,
    );
  } finally {
    await file.close();
  }
}
