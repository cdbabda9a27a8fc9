import type { PipelineResponse } from '@azure/core-rest-pipeline';
import type { BlobServiceClient, BlockBlobClient, ContainerClient, Pipeline } from '@azure/storage-blob';
import type { StorageSettings } from '../provider.js';
import { type Attempt, sendWithRetries, timeoutFor } from '../requests.js';
import { blobNameOf, containerAt, originIn } from './azure-address.js';
import type { AzureCredential } from './azure-credential.js';
import { AZURE } from './azure-failures.js';
import { tokenSource } from './azure-tokens.js';
import { type DirectRequest, type DirectSender, directSender } from './direct-request.js';

/** Parameters that the SDK has no option for. It keeps those of a client's URL. */
export type Query = Readonly<Record<string, string>>;

export interface Call extends Attempt {
  service(): BlobServiceClient;
  container(): ContainerClient;
  blob(query?: Query): BlockBlobClient;
  /** Reads the blob without a client. */
  askBlob(
    method: DirectRequest['method'],
    query?: Query,
    headers?: DirectRequest['headers'],
  ): Promise<PipelineResponse>;
  /** A GET of the container, without a client. */
  askContainer(query: Query): Promise<PipelineResponse>;
}

export interface CallOptions {
  readonly sentBytes?: number;
  readonly permission?: string;
  readonly signal?: AbortSignal | undefined;
}

interface Clients {
  readonly sdk: typeof import('@azure/storage-blob');
  readonly pipeline: Pipeline;
  readonly send: DirectSender;
}

/** Requests to one account's Blob service, which also serves a hierarchical namespace. */
export class AzureConnection {
  readonly endpoint: string;
  readonly #credential: AzureCredential;
  #clients: Promise<Clients> | undefined;

  constructor(
    credential: AzureCredential,
    private readonly settings: StorageSettings = {},
  ) {
    const { endpoint, account } = credential;
    this.#credential = credential;
    this.endpoint = endpoint ?? `https://${account.name}.blob.${account.cloud}`;
  }

  async call<T>(
    verb: string,
    url: string,
    request: (call: Call) => Promise<T>,
    { sentBytes, permission, signal }: CallOptions = {},
  ): Promise<T> {
    const address = this.addressOf(url);
    const { sdk, pipeline, send } = await (this.#clients ??= connect(this.endpoint, this.#credential));
    const { proof } = this.#credential;
    const at = (base: string, query: Query = {}): string => {
      // Not URLSearchParams, whose plus for a space the SDK would sign as a plus.
      const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
      return `${base}?${(proof.by === 'sas' ? [proof.token, ...pairs] : pairs).join('&')}`;
    };
    const container = `${this.endpoint}/${containerAt(url).container}`;
    const clients = {
      service: () => new sdk.BlobServiceClient(at(this.endpoint), pipeline),
      container: () => new sdk.ContainerClient(at(container), pipeline),
      blob: (query?: Query) => new sdk.BlockBlobClient(at(address, query), pipeline),
    };
    const action = {
      verb,
      url,
      permission,
      signal,
      timeoutMs: timeoutFor(this.settings.timeoutMs, sentBytes),
    };
    return sendWithRetries(AZURE, action, (attempt) => {
      const { abortSignal } = attempt;
      return request({
        ...attempt,
        ...clients,
        askBlob: (method, query, headers) => send({ method, url: at(address, query), headers, abortSignal }),
        askContainer: (query) => send({ method: 'GET', url: at(container, query), abortSignal }),
      });
    });
  }

  /** The blob's HTTP URL. */
  addressOf(url: string): string {
    const { container } = containerAt(originIn(this.#credential.account, url));
    return `${this.endpoint}/${container}/${encodeURIComponent(blobNameOf(url)).replaceAll('%2F', '/')}`;
  }
}

async function connect(endpoint: string, { account, proof }: AzureCredential): Promise<Clients> {
  const sdk = await import('@azure/storage-blob');
  const signer =
    proof.by === 'key'
      ? new sdk.StorageSharedKeyCredential(account.name, proof.key)
      : proof.by === 'sas'
        ? new sdk.AnonymousCredential()
        : await tokenSource(proof, account.cloud);
  const pipeline = sdk.newPipeline(signer, { retryOptions: { maxTries: 1 } });
  return { sdk, pipeline, send: await directSender(endpoint, pipeline) };
}
