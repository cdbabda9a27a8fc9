import type { WeirClient } from '../support/client.js';

export interface UnityReply {
  status: number;
  body: Record<string, unknown>;
}

/** Sends a request such as `GET tables/c.s.t` to the Unity API. */
export async function unity(client: WeirClient, route: string, body?: unknown): Promise<UnityReply> {
  const [method, path] = route.split(' ');
  const response = await client.fetch(`/api/2.1/unity-catalog/${path}`, {
    method,
    ...(body !== undefined && {
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    }),
  });
  const text = await response.text();
  return { status: response.status, body: text === '' ? {} : (JSON.parse(text) as UnityReply['body']) };
}

/** The body of a reply that must succeed. */
export async function ok<Body = UnityReply['body']>(
  client: WeirClient,
  route: string,
  body?: unknown,
): Promise<Body> {
  const reply = await unity(client, route, body);
  if (reply.status >= 300)
    throw new Error(`${route} answered ${reply.status}: ${JSON.stringify(reply.body)}`);
  return reply.body as Body;
}

/** Such as `404 TABLE_NOT_FOUND`, or `404 NoSuchTableException` under /delta/v1. */
export async function outcome(client: WeirClient, route: string, body?: unknown): Promise<string> {
  const { status, body: reply } = await unity(client, route, body);
  const { error_code: code, error } = reply as { error_code?: string; error?: { type: string } };
  return [status, code ?? error?.type].join(' ').trim();
}

export const deltaTable = (name: string): string =>
  name.replace(/(.*)\.(.*)\.(.*)/, 'delta/v1/catalogs/$1/schemas/$2/tables/$3');

export async function tableKeys(client: WeirClient, admin: WeirClient, name: string, operation = 'READ') {
  const { table_id } = await ok(admin, `GET tables/${name}`);
  return unity(client, 'POST temporary-table-credentials', { table_id, operation });
}
