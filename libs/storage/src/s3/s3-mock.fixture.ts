import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { S3Options } from './s3-client.js';
import { S3Storage } from './s3-storage.js';

export const SECRET = 'very-secret-key';
const PAGE_SIZE = 2;

/** Answers one request in place of the mock. `serve` lets the request take its normal effect. */
export type Fault = (response: http.ServerResponse, serve: () => void) => void;

export const failWith =
  (status: number, code: string): Fault =>
  (response) =>
    response
      .writeHead(status)
      .end(`<Error><Code>${code}</Code><Message>Signed with ${SECRET}</Message></Error>`);

export const etagOf = (object: Buffer): string => `"${createHash('md5').update(object).digest('hex')}"`;

/** As much of S3 and STS as the tests need, on loopback, with the one bucket `lake`. */
export async function mockS3(options: S3Options = {}) {
  const objects = new Map<string, Buffer>();
  const faults: (Fault | undefined)[] = [];
  const requests: http.IncomingMessage[] = [];

  function list(query: URLSearchParams) {
    const prefix = query.get('prefix') ?? '';
    const after = query.get('continuation-token') ?? query.get('start-after') ?? '';
    const folderOf = (key: string) =>
      (query.has('delimiter') && key.slice(0, key.indexOf('/', prefix.length) + 1)) || key;
    const keys = [...objects.keys()].filter((key) => key.startsWith(prefix));
    const rest = [...new Set(keys.map(folderOf))].filter((key) => key > after).sort();
    const page = rest.slice(0, PAGE_SIZE);
    const entries = page.map((key) => {
      const encoded = encodeURIComponent(key).replaceAll('%20', '+');
      return objects.has(key)
        ? `<Contents><Key>${encoded}</Key><Size>${objects.get(key)?.length}</Size><ETag>${etagOf(objects.get(key)!)}</ETag></Contents>`
        : `<CommonPrefixes><Prefix>${encoded}</Prefix></CommonPrefixes>`;
    });
    const next =
      rest.length > PAGE_SIZE ? `<NextContinuationToken>${page.at(-1)}</NextContinuationToken>` : '';
    return `<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>${next !== ''}</IsTruncated>${next}${entries.join('')}</ListBucketResult>`;
  }

  function answer(
    { method, url = '', headers }: http.IncomingMessage,
    body: Buffer,
  ): [number, string | Buffer, http.OutgoingHttpHeaders?] {
    const { pathname, searchParams: query } = new URL(url, 'http://mock');
    const key = decodeURIComponent(pathname.replace(/^\/lake\/?/, ''));
    if (body.includes('Action=AssumeRole')) {
      const credentials = `<AccessKeyId>assumed</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>`;
      return [
        200,
        `<AssumeRoleResponse><AssumeRoleResult><Credentials>${credentials}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
      ];
    }
    if (method === 'HEAD' && key === '') return [200, ''];
    if (query.has('uploads')) return [200, '<Result><UploadId>u</UploadId></Result>'];
    if (method === 'POST' && query.has('uploadId')) return [200, '<Result></Result>'];
    if (query.has('list-type')) return [200, list(query)];
    if (query.has('delete')) {
      for (const [, name = ''] of body.toString().matchAll(/<Key>(.*?)<\/Key>/g)) objects.delete(name);
      return [200, '<DeleteResult></DeleteResult>'];
    }
    if (method === 'PUT') {
      if (headers['if-none-match'] === '*' && objects.has(key))
        return [412, '<Error><Code>PreconditionFailed</Code></Error>'];
      objects.set(key, body);
      return [200, ''];
    }
    const object = objects.get(key);
    if (!object) return [404, '<Error><Code>NoSuchKey</Code></Error>'];
    const etag = etagOf(object);
    if ((headers['if-match'] ?? etag) !== etag)
      return [412, '<Error><Code>PreconditionFailed</Code></Error>'];
    if (!headers.range) return [200, object, { etag }];
    const [start = 0, last = Infinity] = headers.range.match(/\d+/g)?.map(Number) ?? [];
    const part = object.subarray(start, last + 1);
    return [
      206,
      part,
      { etag, 'content-range': `bytes ${start}-${start + part.length - 1}/${object.length}` },
    ];
  }

  const server = http.createServer(async (request, response) => {
    const body = await buffer(request);
    requests.push(request);
    const fault = faults.shift();
    if (fault) return fault(response, () => answer(request, body));
    const [status, reply, headers] = answer(request, body);
    response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(reply) }).end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const storage = new S3Storage({ endpoint, accessKeyId: 'own', secretAccessKey: SECRET, ...options });
  onTestFinished(() => {
    storage.close();
    server.close().closeAllConnections();
  });
  return { endpoint, storage, objects, faults, requests };
}
