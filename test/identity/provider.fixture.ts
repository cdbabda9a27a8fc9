import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT, type JWTPayload } from 'jose';
import Provider from 'oidc-provider';

export const AUDIENCE = 'https://weir.example';

export type TestProvider = Awaited<ReturnType<typeof startProvider>>;

/** A real OpenID provider on loopback. */
export async function startProvider() {
  let handler: RequestListener;
  const server = createServer((request, response) => {
    if (provider.up) handler(request, response);
    else response.writeHead(503).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  let key: { kid: string; privateKey: CryptoKey };
  let extraClaims: JWTPayload = {};

  const provider = {
    issuer,
    up: true,

    /** Replaces the signing key, and withdraws the one before. */
    async rotate() {
      key = { kid: randomUUID(), ...(await generateKeyPair('RS256', { extractable: true })) };
      handler = new Provider(issuer, {
        jwks: { keys: [{ ...(await exportJWK(key.privateKey)), kid: key.kid }] },
        clients: [
          {
            client_id: 'etl',
            client_secret: 'secret',
            grant_types: ['client_credentials'],
            redirect_uris: [],
            response_types: [],
          },
        ],
        cookies: { keys: ['test'] },
        ttl: { ClientCredentials: 3600 },
        extraTokenClaims: () => extraClaims,
        features: {
          devInteractions: { enabled: false },
          clientCredentials: { enabled: true },
          resourceIndicators: {
            getResourceServerInfo: (_: unknown, audience: string) => ({
              audience,
              scope: '',
              accessTokenFormat: 'jwt',
            }),
          },
        },
      }).callback();
    },

    /** From the token endpoint, for the subject `etl`. */
    async grant(claims: JWTPayload = {}, resource = AUDIENCE) {
      extraClaims = claims;
      const response = await fetch(`${issuer}/token`, {
        method: 'POST',
        headers: { authorization: `Basic ${btoa('etl:secret')}` },
        body: new URLSearchParams({ grant_type: 'client_credentials', resource }),
      });
      return ((await response.json()) as { access_token: string }).access_token;
    },

    /** Signed with the provider's key, for subjects and times that its token endpoint would not give. */
    sign(claims: JWTPayload) {
      const now = Math.floor(Date.now() / 1000);
      return new SignJWT({ iss: issuer, aud: AUDIENCE, iat: now, exp: now + 3600, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: key.kid })
        .sign(key.privateKey);
    },

    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  await provider.rotate();
  return provider;
}
