import { Input, Output } from '../../apps/server/src/doors/warehouse/thrift/bytes.js';
import {
  type Method,
  METHODS,
  PROTOCOL,
  type Request,
  type Response,
} from '../../apps/server/src/doors/warehouse/thrift/cli-types.js';
import { type Codec, i32, string, struct } from '../../apps/server/src/doors/warehouse/thrift/codecs.js';
import { HTTP_PATH } from './lakehouse.fixture.js';

export function encodeCall(method: string, codec: Codec<unknown>, request: unknown): Buffer {
  const output = new Output();
  i32.write(output, 0x80010001 | 0);
  string.write(output, method);
  i32.write(output, 1);
  struct({ request: [1, codec] }).write(output, { request });
  return Buffer.concat(output.end());
}

/** Makes single calls, which a real driver does not let a test do. It speaks as Hive's driver does. */
export class ThriftClient {
  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  post(body: Uint8Array, signal?: AbortSignal): Promise<globalThis.Response> {
    const authorization = `Basic ${Buffer.from(`token:${this.token}`).toString('base64')}`;
    const headers = { authorization, 'content-type': 'application/x-thrift' };
    return fetch(this.url + HTTP_PATH, { method: 'POST', headers, body, signal });
  }

  async call<M extends Method>(method: M, request: Request<M>, signal?: AbortSignal): Promise<Response<M>> {
    const [requestCodec, responseCodec] = METHODS[method];
    const reply = await this.post(encodeCall(method, requestCodec, request), signal);
    if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
    const input = new Input(Buffer.from(await reply.arrayBuffer()));
    input.take(12 + method.length);
    return struct({ success: [0, responseCodec] }).read(input).success as Response<M>;
  }

  async open(): Promise<Request<'CloseSession'>> {
    const configuration = new Map([['use:database', 'c.s']]);
    const { sessionHandle } = await this.call('OpenSession', {
      clientProtocol: PROTOCOL.hive10,
      configuration,
    });
    return { sessionHandle };
  }

  /** In a session of its own, unless `options` names one. */
  async execute(
    statement: string,
    options: Request<'ExecuteStatement'> = {},
  ): Promise<Request<'CloseOperation'>> {
    const session = options.sessionHandle ? {} : await this.open();
    const { operationHandle, status } = await this.call('ExecuteStatement', {
      ...session,
      statement,
      ...options,
    });
    if (!operationHandle) throw new Error(status?.errorMessage);
    return { operationHandle };
  }

  /** The first column of the next page. */
  async page(operation: Request<'FetchResults'>, maxRows = 1000): Promise<readonly unknown[]> {
    const { status, results } = await this.call('FetchResults', { ...operation, maxRows });
    if (!results) throw new Error(status?.errorMessage);
    return Object.values(results.columns![0]!)[0]!.values!;
  }
}
