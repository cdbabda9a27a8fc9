import { createWriteStream, existsSync, type WriteStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { hasCode, WeirError } from '#lib/errors';
import { ADDRESS_FILE } from '#server/settings';
import { writeAtomically } from '../output/atomic-file.js';
import { tell } from '../output/messages.js';
import { ServerClient } from '../client/server-client.js';
import type { StoreFlags } from './command.js';
import { storePlaceOf, variable } from './store-place.js';

export async function backUp(file: string, flags: StoreFlags): Promise<void> {
  const place = storePlaceOf(flags);
  await writeAtomically(
    file,
    async (draft) => {
      const output = (): WriteStream => createWriteStream(draft);
      if (!place.isNamed && variable('WEIR_URL'))
        return download(ServerClient.fromEnvironment(process.env), output);
      if (!place.databaseUrl && !existsSync(join(place.dataDirectory, 'database'))) {
        throw new WeirError('NOT_FOUND', `The data directory ${place.dataDirectory} holds no store`, {
          suggestion: 'Name one with --data-dir, WEIR_DATABASE_URL or WEIR_URL.',
        });
      }
      const [{ Backups }, { migrations }] = await Promise.all([import('#lib/store'), import('#migrations')]);
      try {
        await Backups.at(place, migrations, (backups) => backups.write(output()));
      } catch (error) {
        if (!hasCode(error, 'IN_USE')) throw error;
        await download(await serverHolding(place.dataDirectory), output);
      }
    },
    0o600,
  );
  tell(`Wrote ${file}. It holds the store's keys, and no table's data.`);
}

async function download(client: ServerClient, output: () => WriteStream): Promise<void> {
  await pipeline((await client.send('api/backup', 'application/gzip')).body, output());
}

/** An embedded database has one process, so a running server makes the backup. */
async function serverHolding(dataDirectory: string): Promise<ServerClient> {
  const kept = (name: string): Promise<string | undefined> =>
    readFile(join(dataDirectory, name), 'utf8').catch(() => undefined);
  return ServerClient.fromEnvironment({
    WEIR_URL: (await kept(ADDRESS_FILE))?.trim() ?? variable('WEIR_URL'),
    WEIR_TOKEN: variable('WEIR_ADMIN_TOKEN') ?? variable('WEIR_TOKEN') ?? (await kept('admin.token')),
  });
}
