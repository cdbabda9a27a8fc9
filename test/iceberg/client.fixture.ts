// An Iceberg client of plain HTTP, an Avro reader and an S3 client.
import { Readable } from 'node:stream';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import avro from 'avsc';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import type { WeirClient } from '../support/client.js';

export interface IcebergField {
  id: number;
  name: string;
  type: string | { fields?: IcebergField[]; element?: unknown; 'element-id'?: number };
}

interface Snapshot {
  'snapshot-id': number;
  'schema-id': number;
  'timestamp-ms': number;
  'manifest-list': string;
}

export interface Loaded {
  'metadata-location': string;
  metadata: {
    'current-schema-id': number;
    'default-spec-id': number;
    'partition-specs': { 'spec-id': number; fields: { name: string }[] }[];
    schemas: { 'schema-id': number; fields: IcebergField[] }[];
    snapshots: Snapshot[];
  };
  config: Record<string, string>;
}

export interface DataFile {
  file_path: string;
  partition: Record<string, unknown>;
  record_count: number;
  file_size_in_bytes: number;
  lower_bounds: { key: number; value: Buffer }[];
  upper_bounds: { key: number; value: Buffer }[];
}

export interface Plan {
  'plan-id': string;
  'plan-tasks'?: string[];
  'file-scan-tasks': { 'data-file': { 'file-path': string }; 'residual-filter': unknown }[];
}

export const tablePath = (table: string): string => `/iceberg/v1/c/namespaces/s/tables/${table}`;

export async function jsonOf<T>(request: Promise<Response>): Promise<T> {
  const response = await request;
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return (await response.json()) as T;
}

export async function errorOf(
  request: Promise<Response>,
): Promise<{ code: number; type: string; message: string }> {
  const response = await request;
  const { error } = (await response.json()) as { error?: { type: string; message: string } };
  return { type: '', message: '', ...error, code: response.status };
}

export class IcebergTable {
  private readonly s3: S3Client;

  private constructor(
    private readonly client: WeirClient,
    private readonly name: string,
    readonly loaded: Loaded,
  ) {
    const { config } = loaded;
    this.s3 = new S3Client({
      endpoint: config['s3.endpoint']!,
      region: config['s3.region']!,
      forcePathStyle: true,
      maxAttempts: 1,
      credentials: {
        accessKeyId: config['s3.access-key-id']!,
        secretAccessKey: config['s3.secret-access-key']!,
        sessionToken: config['s3.session-token']!,
      },
    });
  }

  static async load(client: WeirClient, name: string): Promise<IcebergTable> {
    return new IcebergTable(client, name, await jsonOf<Loaded>(client.fetch(tablePath(name))));
  }

  get snapshots(): Snapshot[] {
    return this.loaded.metadata.snapshots;
  }

  fields(snapshot = this.snapshots.at(-1)!): IcebergField[] {
    return this.loaded.metadata.schemas.find((schema) => schema['schema-id'] === snapshot['schema-id'])!
      .fields;
  }

  ids(snapshot?: Snapshot): Record<string, number> {
    return Object.fromEntries(this.fields(snapshot).map(({ name, id }) => [name, id]));
  }

  async get(url: string): Promise<Buffer> {
    const Key = url.replace('s3://weir/', '');
    const { Body } = await this.s3.send(new GetObjectCommand({ Bucket: 'weir', Key }));
    return Buffer.from(await Body!.transformToByteArray());
  }

  async avro<T>(url: string): Promise<T[]> {
    return Readable.from([await this.get(url)])
      .pipe(new avro.streams.BlockDecoder())
      .toArray();
  }

  async manifests(snapshot = this.snapshots.at(-1)!): Promise<string[]> {
    return (await this.avro<{ manifest_path: string }>(snapshot['manifest-list'])).map(
      (each) => each.manifest_path,
    );
  }

  async files(snapshot?: Snapshot): Promise<DataFile[]> {
    const entries = (await this.manifests(snapshot)).map((url) => this.avro<{ data_file: DataFile }>(url));
    return (await Promise.all(entries)).flat().map((entry) => entry.data_file);
  }

  /** The URLs of the first page. */
  async plan(request: object = {}): Promise<string[]> {
    const plan = await jsonOf<Plan>(this.client.post(`${tablePath(this.name)}/plan`, request));
    return plan['file-scan-tasks'].map((task) => task['data-file']['file-path']);
  }

  async footerIds(url: string): Promise<Record<string, number | undefined>> {
    const { schema } = parquetMetadata(new Uint8Array(await this.get(url)).buffer);
    return Object.fromEntries(schema.slice(1).map(({ name, field_id }) => [name, field_id]));
  }

  /** In order of id. */
  async rows(urls: readonly string[]): Promise<Record<string, unknown>[]> {
    const parts = urls.map(async (url) =>
      parquetReadObjects({ file: new Uint8Array(await this.get(url)).buffer, compressors }),
    );
    return (await Promise.all(parts)).flat().sort((a, b) => Number(a['id']) - Number(b['id']));
  }
}
