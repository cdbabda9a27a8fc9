import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { GetBucketVersioningCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { decodePath } from '#lib/storage';
import type { Reply } from '../stores/fault-proxy.fixture.js';
import type { StoreFixture } from '../stores/store.fixture.js';
import { startMinio } from './minio.fixture.js';

export type Oss = Awaited<ReturnType<typeof startOss>>;

export const refusal = (status: number, code: string): Reply => ({
  status,
  body: `<Error><Code>${code}</Code></Error>`,
});

/** OSS may send fewer entries than were asked for. */
const PAGE_SIZE = 100;

const encodeAll = (text: string) => text.replaceAll(/./g, (one) => `%${one.charCodeAt(0).toString(16)}`);

/** MinIO with the bucket `lake`, behind a proxy that behaves as OSS is documented to. */
export async function startOss() {
  const minio = await startMinio();
  const signer = await minio.client.config.signer();
  const target = new URL(minio.options.endpoint);
  const agent = new http.Agent({ keepAlive: true });

  function sign(
    { method = '', url = '' }: http.IncomingMessage,
    headers: Record<string, string>,
    signingDate?: Date,
  ) {
    const [path = '', search] = url.split('?');
    const query = Object.fromEntries(new URLSearchParams(search));
    const request = { method, protocol: 'http:', hostname: target.hostname, path, query, headers };
    return signer.sign(request, { signingService: 's3', signingDate });
  }

  /** OSS's own headers must be signed too. */
  async function isSigned(request: http.IncomingMessage): Promise<boolean> {
    const { authorization = '', 'x-amz-date': date = '' } = request.headers as Record<string, string>;
    const names = /SignedHeaders=([^,]+)/.exec(authorization)?.[1]?.split(';') ?? [];
    const signed = Object.entries(request.headers).filter(
      ([name]) => names.includes(name) || name.startsWith('x-oss-'),
    );
    const signingDate = new Date(date.replace(/(....)(..)(..T..)(..)(..)/, '$1-$2-$3:$4:$5'));
    const { headers } = await sign(
      request,
      Object.fromEntries(signed) as Record<string, string>,
      signingDate,
    );
    return headers['authorization'] === authorization;
  }

  async function forward(request: http.IncomingMessage, given: Record<string, string>, body: Buffer) {
    const { headers } = await sign(request, { ...given, host: target.host });
    const sent = http
      .request(target, { method: request.method, path: request.url, headers, agent })
      .end(body);
    const [reply] = (await once(sent, 'response')) as [http.IncomingMessage];
    return { status: reply.statusCode!, headers: reply.headers, body: await buffer(reply) };
  }

  async function answer(request: http.IncomingMessage, body: Buffer) {
    const { authorization: __, expect: _, ...headers } = request.headers as Record<string, string>;
    const { pathname, searchParams: query } = new URL(request.url!, target);
    if (query.has('X-Amz-Signature')) return fetchSigned(request);
    if (!(await isSigned(request))) return refusal(403, 'SignatureDoesNotMatch');
    if (/checksum|aws-chunked|STREAMING/.test(JSON.stringify(headers)))
      return refusal(400, 'InvalidArgument');
    if (request.method === 'PUT' && 'if-none-match' in headers) return refusal(400, 'NotImplemented');
    if (query.has('delete') && headers['content-md5'] !== createHash('md5').update(body).digest('base64'))
      return refusal(400, 'InvalidDigest');
    if (headers['x-oss-forbid-overwrite'] === 'true') {
      const { Status } = await minio.client.send(
        new GetBucketVersioningCommand({ Bucket: pathname.split('/')[1] }),
      );
      if (!Status) headers['if-none-match'] = '*';
    }
    if (headers['if-match']) headers['if-match'] = headers['if-match'].toLowerCase();
    if (query.has('uploadId') && request.method === 'POST') {
      body = Buffer.from(body.toString().replaceAll(/[\dA-F]{32}/g, (etag) => etag.toLowerCase()));
      headers['x-amz-content-sha256'] = 'UNSIGNED-PAYLOAD';
    }
    const isListing = query.has('list-type') || query.has('versions');
    request.url = request.url!.replace('max-keys=1000', `max-keys=${PAGE_SIZE}`);
    // MinIO takes the prefix of uploads for a whole key.
    if (query.has('uploads')) request.url = request.url.replace(/&prefix=[^&]*/, '');

    let reply = await forward(request, headers, body);
    if (reply.status === 412 && request.method === 'PUT') return refusal(409, 'FileAlreadyExists');
    const { range = '', ...whole } = headers;
    const size = Number(reply.headers['content-range']?.split('/')[1]);
    if (reply.status === 416 || Number(range.split('-')[1] || 0) >= size)
      reply = await forward(request, whole, body);
    if (reply.headers.etag) reply.headers.etag = reply.headers.etag.toUpperCase();
    if (query.has('delete') && !reply.body.includes('<Error>')) return { status: reply.status };
    if (!isListing) return reply;
    const page = reply.body
      .toString()
      .replaceAll(/(?<=<ETag>)[^<]+/g, (etag) => etag.toUpperCase())
      .replaceAll(/(?<=<Next(ContinuationToken|VersionIdMarker)>)[^<]+/g, encodeAll);
    return { status: reply.status, body: page };
  }

  /** With its own Host header, so that MinIO checks the signature. */
  async function fetchSigned({ url: path, headers }: http.IncomingMessage) {
    const [reply] = (await once(http.get(target, { path, headers, agent }), 'response')) as [
      http.IncomingMessage,
    ];
    return { status: reply.statusCode!, headers: reply.headers, body: await buffer(reply) };
  }

  const server = http.createServer(async (request, response) => {
    try {
      const reply: Omit<Reply, 'body'> & { body?: string | Buffer } = await answer(
        request,
        await buffer(request),
      );
      response.writeHead(reply.status, { ...reply.headers, server: 'AliyunOSS' }).end(reply.body);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { accessKeyId, secretAccessKey } = minio.options;

  const store: StoreFixture = {
    root: 'oss://lake/store',
    spellings: [
      'oss://lake.oss-cn-hangzhou.aliyuncs.com/store',
      'OSS://lake.oss-cn-hangzhou-internal.aliyuncs.com/store',
    ],
    endpoint,
    options: (at) => ({
      oss_access_key_id: accessKeyId,
      oss_access_key_secret: secretAccessKey,
      endpoint: at,
    }),
    environment: {
      OSS_ACCESS_KEY_ID: accessKeyId,
      OSS_ACCESS_KEY_SECRET: secretAccessKey,
      OSS_ENDPOINT: endpoint,
    },
    secrets: [secretAccessKey],
    throttled: refusal(503, 'QpsLimitExceeded'),
    expired: refusal(403, 'SecurityTokenExpired'),
    pageSize: PAGE_SIZE,
    async makeFolder(url) {
      const Key = `${decodePath(url.slice('oss://lake/'.length))}/`;
      await minio.client.send(new PutObjectCommand({ Bucket: 'lake', Key, Body: new Uint8Array() }));
    },
  };

  async function stop(): Promise<void> {
    server.close().closeAllConnections();
    agent.destroy();
    await minio.stop();
  }
  return { store, minio, stop };
}
