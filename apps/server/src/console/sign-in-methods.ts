import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { messageOf, WeirError } from '#lib/errors';
import { discoverEndpoints, type ConsoleClient, type OidcOptions } from '#lib/identity';
import { SETTINGS } from '#lib/store';
import type { ServerOptions } from '../configuration/server-options.js';
import { RateLimit } from '../http/rate-limit.js';
import { exchange, type Grant, type Tokens, type TokenSource } from './token-exchange.js';

/** Anonymous callers cause at most one request for the discovery document in this time. */
const KEPT_MS = 5000;
const GOOGLE = 'https://accounts.google.com';

/** What the browser needs to start the authorization code flow. None of it is secret. */
export interface OidcSignIn {
  readonly issuer: string;
  readonly authorizationUrl: string;
}

type Provider = OidcSignIn & TokenSource;

@Injectable()
export class SignInMethods {
  private readonly discovered = new LRUCache<string, Promise<Provider>>({ max: 1, ttl: KEPT_MS });
  private readonly exchanges: RateLimit;

  constructor(@Inject(SETTINGS) private readonly options: ServerOptions) {
    this.exchanges = new RateLimit(options.requestsPerMinute);
  }

  get offersOidc(): boolean {
    return this.options.oidc?.consoleClient !== undefined;
  }

  async oidc(): Promise<OidcSignIn> {
    const { issuer, authorizationUrl } = await this.provider();
    return { issuer, authorizationUrl };
  }

  /** Each call reaches the provider, so it is counted first, as one without a valid token. */
  async tokensFor(grant: Grant, address: string): Promise<Tokens> {
    this.exchanges.spendRefusal(address);
    return exchange(await this.provider(), grant);
  }

  private async provider(): Promise<Provider> {
    const { oidc } = this.options;
    if (!oidc?.consoleClient) throw new WeirError('NOT_FOUND', 'The console has no OIDC client');
    let provider = this.discovered.get(oidc.issuer);
    if (!provider) this.discovered.set(oidc.issuer, (provider = discover(oidc, oidc.consoleClient)));
    return provider;
  }
}

async function discover({ issuer, audiences }: OidcOptions, client: ConsoleClient): Promise<Provider> {
  try {
    const endpoints = await discoverEndpoints(issuer, ['authorization_endpoint', 'token_endpoint']);
    return {
      issuer,
      client,
      authorizationUrl: authorizationUrlOf(issuer, endpoints.authorization_endpoint, client),
      tokenEndpoint: endpoints.token_endpoint,
      bearer: audiences.includes(client.id) ? 'id_token' : 'access_token',
    };
  } catch (cause) {
    const problem = `Cannot sign in through the identity provider ${issuer}: ${messageOf(cause)}`;
    throw new WeirError('IDENTITY_PROVIDER_UNAVAILABLE', problem, { cause });
  }
}

export function authorizationUrlOf(issuer: string, endpoint: string, { id, scope }: ConsoleClient): string {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries({
    response_type: 'code',
    client_id: id,
    scope,
    // Google has no scope offline_access. It gives a refresh token only for these.
    ...(issuer === GOOGLE && { access_type: 'offline', prompt: 'consent' }),
  })) {
    url.searchParams.set(name, value);
  }
  return url.href;
}
