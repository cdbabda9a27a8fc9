import { readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { GetObjectCommand, paginateListObjectsV2, type S3Client } from '@aws-sdk/client-s3';
import { parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import type { Action, RemoveAction } from '#lib/core';

const Bucket = 'weir';
const PADDED_BYTES = 256 * 2 ** 20;

export type Row = Record<string, unknown>;
type Logged = Pick<RemoveAction, 'path' | 'partitionValues' | 'size'>;

export const logName = (version: number, ending: string): string =>
  `_delta_log/${String(version).padStart(20, '0')}.${ending}`;

export const versionIn = (path: string): number => Number(/\d{20}/.exec(path)?.[0]);

/** Makes each commit a minute later than the one before. */
export async function dateCommits(path: string, first: number): Promise<void> {
  for (const name of await readdir(join(path, '_delta_log'))) {
    const time = new Date(first + 60_000 * Number.parseInt(name, 10));
    if (name.endsWith('.json')) await utimes(join(path, '_delta_log', name), time, time);
  }
}

/** A table's folder in the gateway, read as an engine would. */
export class ServedLog {
  private readonly folder: string;

  constructor(
    private readonly client: S3Client,
    table: string,
  ) {
    this.folder = `${table.replaceAll('.', '/')}/`;
  }

  async get(path: string, Range?: string): Promise<Buffer> {
    const { Body } = await this.client.send(new GetObjectCommand({ Bucket, Key: this.folder + path, Range }));
    return Buffer.from(await Body!.transformToByteArray());
  }

  /** delta-kernel-rs gives the version to start at, and Spark none. */
  async list(from?: number): Promise<{ path: string; size: number; time: number }[]> {
    const listed = [];
    const StartAfter = from === undefined ? undefined : this.folder + logName(from, '').slice(0, -1);
    const request = { Bucket, Prefix: `${this.folder}_delta_log/`, StartAfter };
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.client }, request))
      listed.push(...Contents);
    return listed.map(({ Key, Size, LastModified }) => ({
      path: Key!.slice(this.folder.length),
      size: Size!,
      time: LastModified!.getTime(),
    }));
  }

  async checkpoints(): Promise<number[]> {
    const paths = (await this.list()).map(({ path }) => path);
    return paths.flatMap((path) => /(\d{20})\.checkpoint\.(0{9}1|parquet)/.exec(path)?.[1] ?? []).map(Number);
  }

  async hint(): Promise<number> {
    return JSON.parse((await this.get('_delta_log/_last_checkpoint')).toString()).version;
  }

  async commit(version: number): Promise<Action[]> {
    const text = (await this.get(logName(version, 'json'))).toString();
    return text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line) as Action);
  }

  async checkpoint(version: number): Promise<Action[]> {
    return this.parquet(logName(version, 'checkpoint.parquet'));
  }

  /** The actions of a listed file of the log. */
  async actions({ path, size }: { path: string; size: number }): Promise<Action[]> {
    if (path.endsWith('.json')) return this.commit(versionIn(path));
    if (size < PADDED_BYTES) return this.parquet(path);
    // As engines do, it leaves the padding alone.
    const slice = async (start: number, end = size): Promise<ArrayBuffer> =>
      new Uint8Array(await this.get(path, `bytes=${start}-${end - 1}`)).buffer;
    const file = { byteLength: size, slice };
    const metadata = await parquetMetadataAsync(file, { initialFetchSize: 2 ** 14 });
    return parquetReadObjects({ file, metadata, compressors });
  }

  /** From the hint's checkpoint and the listed commits after it. */
  async latestRows(): Promise<Row[]> {
    const first = await this.hint();
    const actions = await this.checkpoint(first);
    for (const { path } of await this.list()) {
      const version = Number(/(\d{20})\.json$/.exec(path)?.[1]);
      if (version > first) actions.push(...(await this.commit(version)));
    }
    const live = new Map<string, Logged>();
    for (const { add, remove } of actions) {
      if (remove) live.delete(remove.path);
      if (add) live.set(add.path, add);
    }
    return this.rows(live.values());
  }

  async rows(files: Iterable<Logged>): Promise<Row[]> {
    const rows: Row[] = [];
    for (const { path, partitionValues, size } of files) {
      for (const row of await this.parquet(decodeURI(path), size)) rows.push({ ...row, ...partitionValues });
    }
    return rows;
  }

  /** From the change data files if there are any, and otherwise from the adds and removes. */
  async changes(actions: readonly Action[]): Promise<Row[]> {
    const feed = actions.flatMap(({ cdc }) => cdc ?? []);
    if (feed.length > 0) return this.rows(feed);
    const rowsOf = async (kind: 'add' | 'remove', _change_type: string): Promise<Row[]> => {
      const files = actions.flatMap((action) => (action[kind]?.dataChange ? action[kind] : []));
      return (await this.rows(files)).map((row) => ({ ...row, _change_type }));
    };
    return [...(await rowsOf('remove', 'delete')), ...(await rowsOf('add', 'insert'))];
  }

  private async parquet(path: string, size?: number): Promise<Row[]> {
    const bytes = await this.get(path);
    if (size !== undefined && bytes.length !== Number(size))
      throw new Error(`${path} is not of its logged size`);
    return parquetReadObjects({ file: new Uint8Array(bytes).buffer, compressors });
  }
}
