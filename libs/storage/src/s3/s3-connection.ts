import type { S3Client } from '@aws-sdk/client-s3';
import { PUBLIC_TEXTS, WeirError } from '#lib/errors';
import { regionOf, s3EndpointOf } from './aws-endpoints.js';
import { decodePath, displayUrl } from '../location.js';
import { type Action, type Attempt, sendWithRetries, type Service, timeoutFor } from '../requests.js';
import { type Product, productOf } from './product.js';
import { connect, type ClientAdapter, type S3Clients, type S3Options, type S3Sdk } from './s3-client.js';
import { isRefusedByS3, regionNamedBy, withRetries } from './s3-requests.js';

export interface Call extends Attempt {
  readonly sdk: S3Sdk;
  readonly client: S3Client;
  readonly object: { readonly Bucket: string; readonly Key: string; readonly VersionId?: string };
}

export interface CallOptions extends Pick<Action, 'permission' | 'signal'> {
  readonly versionId?: string;
  /** The SDK reports no progress while it sends, so each megabyte sent adds a tenth of the time-out. */
  readonly sentBytes?: number;
}

/** Sends the requests of one credential, each to its bucket's region, with time-outs and retries. */
export class S3Connection {
  // A # field, so that logging this object shows no keys.
  readonly #options: S3Options;
  #clients: Promise<S3Clients> | undefined;
  /** By bucket. Undefined where the endpoint is fixed. */
  private readonly regions: Map<string, Promise<string | undefined>> | undefined;
  /** Undefined until the endpoint has answered. */
  private product: Product | undefined;

  constructor(
    options: S3Options,
    private readonly service: Service & { readonly adapt?: ClientAdapter },
  ) {
    this.#options = options;
    this.regions = s3EndpointOf(options) === undefined ? new Map() : undefined;
  }

  async call<T>(
    verb: string,
    url: string,
    send: (call: Call) => Promise<T>,
    { permission, signal, versionId, sentBytes = 0 }: CallOptions = {},
  ): Promise<T> {
    const object = { ...objectAt(url), VersionId: versionId };
    const clients = await (this.#clients ??= connect(this.#options, (client) => this.adapt(client)));
    const timeoutMs = timeoutFor(this.#options.timeoutMs, sentBytes);
    const action = { verb, url, timeoutMs, permission, signal };
    let region = (await this.bucketRegion(clients, { verb, url, timeoutMs })) ?? regionOf(this.#options);
    return sendWithRetries(this.service, action, async (attempt) => {
      const sendNow = (): Promise<T> =>
        send({ ...attempt, sdk: clients.sdk, client: clients.clientFor(region), object });
      try {
        return await sendNow();
      } catch (error) {
        // A bucket can be deleted, and made again in another region.
        const named = regionNamedBy(error);
        if (!this.regions || !named || named === region) throw error;
        region = named;
        this.regions.set(object.Bucket, Promise.resolve(region));
        return sendNow();
      }
    });
  }

  /** A host name does not tell, since any store can stand behind it. */
  async productAt(url: string): Promise<Product> {
    if (this.regions) return 'Amazon';
    if (this.product) return this.product;
    await this.call('check the store of', url, async ({ sdk, client, object: { Bucket }, abortSignal }) => {
      await client.send(new sdk.HeadBucketCommand({ Bucket }), { abortSignal }).catch((error: unknown) => {
        if (!isRefusedByS3(error)) throw error;
      });
    });
    return this.product ?? 'S3';
  }

  close(): void {
    void this.#clients?.then((clients) => clients.destroy()).catch(() => {});
    this.#clients = undefined;
  }

  private adapt(client: S3Client): void {
    this.service.adapt?.(client);
    client.middlewareStack.add(
      (next) => async (args) => {
        const result = await next(args);
        const { statusCode, headers } = result.response as {
          statusCode: number;
          headers: Record<string, string>;
        };
        const product = productOf(headers);
        if (product !== 'S3') this.product = product;
        // A failure may be a proxy's own answer.
        else if (statusCode < 300) this.product ??= product;
        return result;
      },
      { step: 'deserialize', priority: 'low' },
    );
  }

  /** Asked once for each bucket. The answer needs no permission. */
  private async bucketRegion({ sdk, clientFor }: S3Clients, action: Action): Promise<string | undefined> {
    if (!this.regions) return undefined;
    const { Bucket } = objectAt(action.url);
    const configured = regionOf(this.#options);
    const ask = async ({ abortSignal }: Attempt): Promise<string | undefined> => {
      try {
        const reply = await clientFor(configured).send(new sdk.HeadBucketCommand({ Bucket }), {
          abortSignal,
        });
        return reply.BucketRegion;
      } catch (error) {
        // Where the bucket is missing or the keys are bad, the caller's own request says so more clearly.
        if (isRefusedByS3(error)) return regionNamedBy(error);
        throw error;
      }
    };
    const region = this.regions.get(Bucket) ?? withRetries(action, ask);
    this.regions.set(Bucket, region);
    try {
      return await region;
    } catch (error) {
      this.regions.delete(Bucket);
      throw error;
    }
  }
}

export function objectAt(url: string): Call['object'] {
  const [, Bucket, key = ''] = /^(?:s3|oss):\/\/([^/]+)\/?(.*)$/s.exec(url) ?? [];
  if (!Bucket)
    throw new WeirError('INVALID_ARGUMENT', `${displayUrl(url)} is not an S3 location`, {
      publicText: PUBLIC_TEXTS.FILE_OUTSIDE_TABLE,
    });
  return { Bucket, Key: decodePath(key) };
}
