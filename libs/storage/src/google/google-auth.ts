import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { AuthPlus } from '@googleapis/storage';
import { timeoutFor } from '../requests.js';
import { Refusal, SignInFailure } from './google-failures.js';
import { type GoogleOptions, isGoogle, tokenUrlsOf } from './google-options.js';

const STORAGE_SCOPE = 'https://www.googleapis.com/auth/devstorage.read_write';
/** STS narrows no token that has less. */
const PLATFORM_SCOPE = 'https://www.googleapis.com/auth/cloud-platform';

type AuthClient = Awaited<ReturnType<InstanceType<AuthPlus['GoogleAuth']>['getClient']>>;
type JwtOptions = NonNullable<ConstructorParameters<AuthPlus['JWT']>[0]>;

interface Token {
  readonly access_token: string;
  readonly expires_in?: number;
}

export async function requestToken(
  url: string,
  form: Record<string, string> | URLSearchParams,
  signal: AbortSignal,
): Promise<Token> {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'));
  // Once the answer has begun, its body reports the failure.
  const sent = request(url, { method: 'POST', headers, signal }).on('error', () => {});
  const [reply] = (await once(sent.end(new URLSearchParams(form).toString()), 'response')) as [
    IncomingMessage,
  ];
  const answer = await text(reply);
  if (reply.statusCode! >= 300) throw new Refusal(reply.statusCode!, answer);
  const token = JSON.parse(answer) as Token;
  if (!token.access_token) throw new Error('No token was sent');
  return token;
}

/** One identity's tokens, each kept until shortly before it expires. */
export class GoogleSignIn {
  // # fields, so that logging this object shows no keys.
  readonly #options: GoogleOptions;
  #client: Promise<AuthClient> | undefined;

  constructor(options: GoogleOptions) {
    this.#options = options;
  }

  async headers(): Promise<Record<string, string>> {
    if (this.#options.identity === 'anonymous') return {};
    return this.signingIn(async () => {
      // An emulator has no token service, and is sent a token that the key signs itself.
      const client = await (this.#client ??= this.clientFor(STORAGE_SCOPE, !isGoogle(this.#options)));
      return Object.fromEntries(await client.getRequestHeaders());
    });
  }

  /** A new token for STS to narrow. */
  sourceToken(): Promise<{ token: string; expiresAt: number }> {
    return this.signingIn(async () => {
      const client = await this.clientFor(PLATFORM_SCOPE, false);
      const { token } = await client.getAccessToken();
      const expiresAt = client.credentials.expiry_date;
      if (!token || !expiresAt) throw new Error('No token was sent');
      return { token, expiresAt };
    });
  }

  forgetToken(): void {
    this.#client = undefined;
  }

  private async signingIn<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.forgetToken();
      const service = this.#options.identity === 'server' ? 'the metadata server' : "Google's token service";
      throw new SignInFailure(service, error);
    }
  }

  private async clientFor(scope: string, isSelfSigned: boolean): Promise<AuthClient> {
    const { Compute, GoogleAuth, JWT } = (await import('@googleapis/storage')).auth;
    const { identity, timeoutMs } = this.#options;
    const scopes = [scope];
    if (identity === 'server') return new Compute({ scopes });
    // Without a project, the library would run gcloud to find one.
    if (typeof identity === 'string') return new GoogleAuth({ scopes, projectId: 'unused' }).getClient();

    const { oauth } = tokenUrlsOf(this.#options);
    const transporter = {
      request: async ({ data }: { data: URLSearchParams }) => ({
        data: await requestToken(oauth, data, AbortSignal.timeout(timeoutFor(timeoutMs))),
      }),
    } as JwtOptions['transporter'];
    const { email, privateKey: key, keyId } = identity;
    const client = new JWT({ email, key, keyId, scopes, transporter, useAuthRequestParameters: false });
    client.useJWTAccessWithScope = isSelfSigned;
    return client;
  }
}
