import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Backups } from '#lib/store/internal';
import { migrations } from '#migrations';
import { connect } from '../../libs/store/src/connection/connect.js';
import { createTestDatabase } from '../support/database.js';
import { startWeir } from '../support/weir.js';

const FOLDER = join(import.meta.dirname, 'releases/0.1.0');
const RELEASED = migrations.filter(({ name }) => Number(name.slice(-13)) < 1799000000000);
const FILTER = "UPDATE policies SET expression = $1 WHERE kind = 'ROW FILTER' RETURNING id";
const VIEW = "UPDATE views SET sql = 'SELECT 1 FROM c.s.t WHERE ' || $1 RETURNING id";

test.each([
  ["is_member('Account Users')", false, FILTER],
  ["is_member('hr') OR IS_ACCOUNT_GROUP_MEMBER (region)", false, FILTER],
  ["`is_member`('account ' 'users')", false, VIEW],
  ["is_member( 'hr' ) OR is_member", true, FILTER],
])('where release 0.1.0 stored %s, that account users is everyone is %s', async (text, member, update) => {
  const { adminToken } = JSON.parse(readFileSync(join(FOLDER, 'recorded.json'), 'utf8'));
  const { drop, ...store } = await createTestDatabase({ empty: true });
  await Backups.at(store, RELEASED, (backups) =>
    backups.restore(createReadStream(join(FOLDER, 'weir.backup'))),
  );
  const released = await connect(store);
  expect(await released.pool.rows(update, [text]).finally(() => released.close())).not.toEqual([]);

  const weir = await startWeir({ ...store, adminToken, followSeconds: 0 });
  onTestFinished(() => weir.stop().finally(drop));
  expect(await weir.rows("SELECT is_member('account users') AS member")).toEqual([{ member }]);
});
