import { createReadStream, readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Backups, Database } from '#lib/store/internal';
import { migrations } from '#migrations';
import { createTestDatabase } from '../support/database.js';
import { startWeir } from '../support/weir.js';

/** Today's server on the backup and the lake that a release left in a folder, with what it recorded. */
export async function startUpgraded(folder: string) {
  const recorded = JSON.parse(readFileSync(join(folder, 'recorded.json'), 'utf8'));
  const { lake, adminToken, auditHead, answers } = recorded;
  const { drop, ...store } = await createTestDatabase({ empty: true });
  await Backups.at(store, migrations, (backups) =>
    backups.restore(createReadStream(join(folder, 'weir.backup'))),
  );
  const weir = await startWeir({ ...store, adminToken, followSeconds: 0 });
  onTestFinished(() => weir.stop().finally(drop));

  await cp(join(folder, 'lake'), weir.lake, { recursive: true });
  const database = weir.service(Database);
  await database.change(() =>
    database.query('UPDATE securables SET location = replace(location, $1, $2)', [lake, weir.lake]),
  );
  return { weir, adminToken, auditHead, answers };
}
