import { parquetReadObjects } from 'hyparquet';
import { WeirClient } from '../support/client.js';

export interface FileLine {
  url: string;
  id: string;
  size: number;
  partitionValues: Record<string, string | null>;
  stats?: string;
  version?: number;
}

export interface Line {
  metaData?: { schemaString: string; partitionColumns: string[]; configuration: object; version?: number };
  file?: FileLine;
  add?: FileLine;
  remove?: FileLine;
  cdf?: FileLine;
  endStreamAction?: { nextPageToken?: string; refreshToken?: string };
}

export type Row = Record<string, unknown>;

export function tablePath(name: string): string {
  const [share, schema, table] = name.split('.');
  return `/delta-sharing/shares/${share}/schemas/${schema}/tables/${table}`;
}

export const filesOf = (lines: Line[]): FileLine[] =>
  lines.flatMap(({ file, add, remove, cdf }) => file ?? add ?? remove ?? cdf ?? []);

export async function download({ url }: Pick<FileLine, 'url'>): Promise<ArrayBuffer> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return response.arrayBuffer();
}

/** As a client would put them together, in order of id. */
export async function rowsIn(files: FileLine[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const file of files) {
    for (const row of await parquetReadObjects({ file: await download(file) }))
      rows.push({ ...row, ...file.partitionValues });
  }
  return rows.sort((a, b) => Number(a['id']) - Number(b['id']));
}

export async function linesOf(answer: Promise<Response>): Promise<Line[]> {
  const response = await answer;
  const text = await response.text();
  if (!response.ok) throw new Error(`${response.status} ${text}`);
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line) as Line);
}

/** Whoever holds a profile file. */
export class SharingClient extends WeirClient {
  constructor(readonly profile: string) {
    const { endpoint, bearerToken } = JSON.parse(profile) as { endpoint: string; bearerToken: string };
    super(endpoint.replace('/delta-sharing', ''), bearerToken);
  }

  /** From the last of the statements, which gives a profile. */
  static async from(admin: WeirClient, sql: string): Promise<SharingClient> {
    return new SharingClient(String((await admin.rows(sql))[0]?.['profile']));
  }

  query(table: string, body: object = {}): Promise<Line[]> {
    return linesOf(this.post(`${tablePath(table)}/query`, body));
  }

  async files(table: string, body: object = {}): Promise<FileLine[]> {
    return filesOf(await this.query(table, body));
  }

  async ids(table: string, body: object = {}): Promise<unknown[]> {
    return (await rowsIn(await this.files(table, body))).map((row) => row['id']);
  }
}
