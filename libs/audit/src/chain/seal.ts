import type { Database, Keyring } from '#lib/store/internal';
import { UnsealedRecordEntity, type AuditRecordEntity } from '../audit.entities.js';
import { lastLink, LINK_PURPOSE, linkContent } from './link.js';

const BATCH_SIZE = 1000;

/** Links every record that was committed before the call into the chain. Replicas take turns. */
export async function sealRecords(database: Database, keyring: Keyring): Promise<void> {
  const [last] = await database.repository(UnsealedRecordEntity).find({ order: { seq: 'DESC' }, take: 1 });
  if (!last) return;
  let sealed: number;
  do sealed = await database.transaction(() => sealBatch(database, keyring, last.seq));
  while (sealed === BATCH_SIZE);
}

async function sealBatch(database: Database, keyring: Keyring, lastSeq: string): Promise<number> {
  await database.query(`SELECT pg_advisory_xact_lock(hashtext('weir.audit_chain'))`);
  // A record that has gone missing still gets its link, so that verification reports it.
  const records = await database.query<Pick<AuditRecordEntity, 'seq' | 'signature'>>(
    `WITH taken AS (
       DELETE FROM audit_unsealed
       WHERE seq IN (SELECT seq FROM audit_unsealed WHERE seq <= $1 ORDER BY seq LIMIT ${BATCH_SIZE}) RETURNING seq)
     SELECT seq, coalesce((SELECT signature FROM audit_records WHERE seq = taken.seq), '') AS signature
     FROM taken WHERE NOT EXISTS (SELECT FROM audit_chain WHERE seq = taken.seq) ORDER BY seq`,
    [lastSeq],
  );

  const links = [];
  let link = await lastLink(database);
  for (const record of records) {
    link = { position: link.position + 1, hash: await keyring.sign(LINK_PURPOSE, linkContent(link, record)) };
    links.push({ ...link, seq: record.seq });
  }
  await database.query(
    'INSERT INTO audit_chain SELECT * FROM jsonb_populate_recordset(NULL::audit_chain, $1)',
    [JSON.stringify(links)],
  );
  return records.length;
}
