import { isSecureUrl } from './oidc-options.js';

export const PROVIDER_TIMEOUT_MS = 5000;

/** URLs from the provider's discovery document, by their keys in it. */
export async function discoverEndpoints<Key extends string>(
  issuer: string,
  keys: readonly Key[],
): Promise<Record<Key, string>> {
  const response = await fetch(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, {
    redirect: 'error',
    signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`its discovery document answers with status ${response.status}`);
  const document = (await response.json()) as Record<string, unknown>;
  if (document['issuer'] !== issuer) throw new Error(`it calls itself ${String(document['issuer'])}`);
  const endpoints = keys.map((key) => {
    const url = document[key];
    if (typeof url === 'string' && isSecureUrl(url)) return [key, url];
    throw new Error(`its discovery document has no https ${key}`);
  });
  return Object.fromEntries(endpoints) as Record<Key, string>;
}
