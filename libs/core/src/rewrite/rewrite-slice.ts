import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { diskFailure } from '#lib/storage';
import { gather } from '../engine/parts.js';
import { columnAt, sqlName, sqlString } from '../engine/sql-text.js';
import { CompiledQuery } from '../read/compiled-query.js';
import type { Query } from '../read/query.js';
import { scanParts } from '../read/scan-parts.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { statisticsOfFile } from '../write/files/statistics.js';
import { type FileSlice, scanOf } from './file-slice.js';

const OPTIONS = 'FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE 122880, PARQUET_VERSION V1';

export type Rewrite = Pick<Query, 'rowFilter' | 'view' | 'hashKey' | 'outsideRoots' | 'signal'>;

export interface RewrittenFile {
  readonly size: number;
  readonly rowCount: number;
  /** Measured on the new file, as a Delta log spells them. */
  readonly stats: string;
  /** SHA-256, in hexadecimal. */
  readonly checksum: string;
}

/**
 * Writes the slice's filtered rows, in the view's columns, to a path in the lakehouse's scratch folder.
 * It runs on one thread, so the same input gives the same bytes. Without rows there is no file.
 */
export function rewriteSlice(
  snapshot: Snapshot,
  slice: FileSlice,
  rewrite: Rewrite,
  target: string,
): Promise<RewrittenFile | undefined> {
  const scan = scanOf(snapshot, slice);
  const query = new CompiledQuery(scan.fields, rewrite);
  const options = { used: query.rawColumns, outsideRoots: rewrite.outsideRoots ?? [], mayStopEarly: false };
  return snapshot.table.lakehouse.serialEngine.withSession(rewrite.signal, async (session) => {
    const rows = await gather(session, query.parts(session, scanParts(session, scan, [slice], options)));
    const draft = path.join(await session.newFolder(), 'rewritten.parquet');
    const named = query.columns.map(({ name }, index) => `${columnAt(index)} AS ${sqlName(name)}`);
    await session.run(`COPY (SELECT ${named.join(', ')} FROM (${rows})) TO ${sqlString(draft)} (${OPTIONS})`);

    const fields = query.columns.map((column) => ({ ...column, nullable: true }));
    const measured = await statisticsOfFile(session, fields, draft);
    if (!measured) return undefined;
    try {
      const hash = createHash('sha256');
      for await (const chunk of createReadStream(draft, { highWaterMark: 2 ** 20 }))
        hash.update(chunk as Buffer);
      const { size } = await fs.stat(draft);
      await fs.mkdir(path.dirname(target), { recursive: true });
      await fs.rename(draft, target);
      return { size, rowCount: measured.rowCount, stats: measured.stats, checksum: hash.digest('hex') };
    } catch (error) {
      throw diskFailure(error);
    }
  });
}
