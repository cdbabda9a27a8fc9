import { isDue, isSamePerson, renew } from '../session/renewal';
import { session } from '../session/session';
import { ApiError, jsonOf, postJson, resultOf, type Problem } from './http';

export { ApiError, hasCode } from './http';

/** The text of a GraphQL operation, which carries its types. */
export type Operation<Data, Variables> = string & { readonly types?: (variables: Variables) => Data };

export interface Rows {
  readonly columns: readonly string[];
  readonly rows: readonly Record<string, unknown>[];
  readonly warnings?: readonly string[];
}

interface GraphqlReply<Data> {
  readonly data: Data;
  readonly errors?: readonly { message: string; extensions: Omit<Problem, 'message'> }[];
}

export async function request<Data, Variables>(
  query: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  signal?: AbortSignal,
): Promise<Data> {
  const response = await post('/graphql', { query, variables }, signal);
  const { data, errors: [error] = [] } = await jsonOf<GraphqlReply<Data>>(response);
  if (error) throw new ApiError({ ...error.extensions, message: error.message });
  return data;
}

export async function runSql(sql: string, signal?: AbortSignal): Promise<Rows> {
  return resultOf<Rows>(await post('/api/sql', { sql }, signal));
}

export function post(path: string, body: unknown, signal?: AbortSignal): Promise<Response> {
  return withToken((token) => postJson(path, body, { authorization: `Bearer ${token}` }, signal));
}

async function withToken(send: (token: string) => Promise<Response>, isRepeat = false): Promise<Response> {
  if (isDue(session.credentials())) await renew();
  const credentials = session.credentials();
  if (!credentials) throw new ApiError({ code: 'UNAUTHENTICATED', message: 'You are signed out.' });
  const response = await send(credentials.token);
  if (response.status !== 401) return response;
  // It expired on its way. The server checks a token before it reads a request, so nothing is done twice.
  if (!isRepeat && isDue(credentials) && isSamePerson(credentials, session.credentials()))
    return withToken(send, true);
  if (credentials === session.credentials())
    session.end('The server does not accept this token. It may be mistyped, expired or revoked.');
  return response;
}
