import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import type { Keys } from '../gateway/client.fixture.js';
import { WeirClient } from '../support/client.js';
import type { Replica } from './cluster.fixture.js';

export interface Reader {
  readonly name: string;
  readonly token: string;
  readonly keys: Keys;
  /** The file that Delta Sharing last gave. */
  keptUrl?: URL;
}

/** Resolves to the id of the request if data or keys were served, and otherwise to undefined. */
type Door = (replica: Replica, reader: Reader, tableId: string) => Promise<string | undefined>;

async function served(reply: Promise<Response>, take: (text: string) => void = () => {}) {
  try {
    const response = await reply;
    const text = await response.text();
    if (!response.ok) return undefined;
    take(text);
    return response.headers.get('x-request-id') ?? 'a request without an id';
  } catch {
    return undefined;
  }
}

const post = (replica: Replica, reader: Reader, path: string, body: object) =>
  new WeirClient(replica.url, reader.token).post(path, body);

/** Each of these writes an audit record for each request. */
export const AUDITED_DOORS: Record<string, Door> = {
  sql: (replica, reader) => served(post(replica, reader, '/api/sql', { sql: 'SELECT * FROM c.s.secret' })),
  sharing: (replica, reader) =>
    served(post(replica, reader, '/delta-sharing/shares/c/schemas/s/tables/secret/query', {}), (text) => {
      reader.keptUrl = new URL(JSON.parse(text.trim().split('\n').at(-1)!).file.url);
    }),
  unity: (replica, reader, tableId) =>
    served(
      post(replica, reader, '/api/2.1/unity-catalog/temporary-table-credentials', {
        table_id: tableId,
        operation: 'READ',
      }),
    ),
};

export const DOORS: Record<string, Door> = {
  ...AUDITED_DOORS,
  async gateway({ gatewayUrl: endpoint }, { keys }) {
    const client = new S3Client({
      endpoint,
      region: 'us-east-1',
      forcePathStyle: true,
      credentials: { ...keys },
    });
    const checkpoint = {
      Bucket: 'weir',
      Key: `c/s/secret/_delta_log/${'1'.padStart(20, '0')}.checkpoint.parquet`,
    };
    return served(fetch(await getSignedUrl(client, new GetObjectCommand(checkpoint))));
  },
  'a kept file URL': async (replica, { keptUrl }) =>
    keptUrl && served(fetch(replica.url + keptUrl.pathname + keptUrl.search)),
};
