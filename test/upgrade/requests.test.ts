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

/** The admin's requests for one catalog, on which it is granted READ VOLUME and denied WRITE VOLUME. */
const STORED = `
  WITH holder AS (
    SELECT s.id AS securable, p.id AS principal FROM securables s, principals p
    WHERE s.kind = 'CATALOG' AND p.name = 'admin' LIMIT 1
  ), granted AS (
    INSERT INTO grants (securable_id, principal_id, privilege, effect, granted_by, granted_at)
    SELECT securable, principal, privilege, effect, 'admin', now()
    FROM holder, (VALUES ('READ VOLUME', 'ALLOW'), ('WRITE VOLUME', 'DENY')) given(privilege, effect)
  )
  INSERT INTO access_requests (securable_id, requester_id, reason, privileges, state, until)
  SELECT securable, principal, reason, privileges, state, now() + days * interval '1 day' FROM holder, (VALUES
    ('kept', ARRAY['READ VOLUME'], 'APPROVED', NULL),
    ('partly kept', ARRAY['READ VOLUME', 'WRITE VOLUME'], 'APPROVED', NULL),
    ('only denied', ARRAY['WRITE VOLUME'], 'APPROVED', NULL),
    ('ended early', ARRAY['MODIFY'], 'APPROVED', 1),
    ('ran out', ARRAY['MODIFY'], 'APPROVED', -1),
    ('waits', ARRAY['MODIFY'], 'PENDING', NULL)) asked(reason, privileges, state, days)`;

test('of the approvals that release 0.1.0 stored, the running ones without a grant become revoked', async () => {
  const { adminToken } = JSON.parse(readFileSync(join(FOLDER, 'recorded.json'), 'utf8'));
  const { drop, ...store } = await createTestDatabase({ empty: true });
  await Backups.at(store, RELEASED, (backups) =>
    backups.restore(createReadStream(join(FOLDER, 'weir.backup'))),
  );
  const released = await connect(store);
  await released.pool.rows(STORED, []).finally(() => released.close());

  const weir = await startWeir({ ...store, adminToken, followSeconds: 0 });
  onTestFinished(() => weir.stop().finally(drop));
  const { accessRequests } = await weir.graphql<{
    accessRequests: { nodes: { reason: string; state: string }[] };
  }>('{ accessRequests { nodes { reason state } } }');
  expect(Object.fromEntries(accessRequests.nodes.map(({ reason, state }) => [reason, state]))).toMatchObject({
    kept: 'APPROVED',
    'partly kept': 'INCOMPLETE',
    'only denied': 'REVOKED',
    'ended early': 'REVOKED',
    'ran out': 'LAPSED',
    waits: 'PENDING',
  });
});
