import { GetObjectCommand, paginateListObjectsV2, type S3Client } from '@aws-sdk/client-s3';
import { parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';

const Bucket = 'weir';

/** Every object of a table, by its path in the table. A data file's `size` is the one that the log states. */
export async function downloadTable(client: S3Client, table: string) {
  const Prefix = `${table.replaceAll('.', '/')}/`;
  const get = async (path: string) => {
    const { Body } = await client.send(new GetObjectCommand({ Bucket, Key: Prefix + path }));
    return Buffer.from(await Body!.transformToByteArray());
  };
  const listed = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix }))
    listed.push(...Contents);

  const log = new Map<string, Buffer>();
  const files: { path: string; size: number; bytes: Buffer }[] = [];
  for (const path of listed.map(({ Key }) => Key!.slice(Prefix.length))) {
    if (!path.startsWith('_delta_log/')) continue;
    log.set(path, await get(path));
    if (!path.endsWith('.parquet')) continue;
    const actions = await parquetReadObjects({ file: new Uint8Array(log.get(path)!).buffer, compressors });
    for (const add of actions.flatMap((action) => action['add'] ?? [])) {
      const file = decodeURIComponent(add.path);
      files.push({ path: file, size: Number(add.size), bytes: await get(file) });
    }
  }
  return { listing: JSON.stringify(listed), log, files };
}
