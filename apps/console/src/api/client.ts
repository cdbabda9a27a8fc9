import { session } from '../session/session';

/** The text of a GraphQL operation, which carries its types. */
export type Operation<Data, Variables> = string & { readonly types?: (variables: Variables) => Data };

interface Problem {
  readonly code: string;
  readonly message: string;
  readonly suggestion?: string | undefined;
  readonly position?: { readonly line: number; readonly column: number } | undefined;
}

/** What the server answered in place of a result. */
export class ApiError extends Error {
  readonly code: string;
  /** The message without the server's suggestion. */
  readonly problem: string;
  readonly position: Problem['position'];

  constructor({ code, message, suggestion, position }: Problem) {
    super(message);
    this.code = code;
    this.problem = suggestion ? message.slice(0, -suggestion.length).trimEnd() : message;
    this.position = position;
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof ApiError && codes.includes(error.code);
}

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

/** From a route that needs no token. */
export async function getPublic<Body>(path: string): Promise<Body> {
  return resultOf<Body>(await reach(path, {}));
}

export async function post(path: string, body: unknown, signal?: AbortSignal): Promise<Response> {
  const token = session.token();
  const response = await reach(path, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal: signal ?? null,
  });
  if (response.status === 401 && token === session.token())
    session.end('The server does not accept this token. It may be mistyped, expired or revoked.');
  return response;
}

function reach(path: string, init: RequestInit): Promise<Response> {
  return fetch(path, init).catch(() => {
    throw new ApiError({ code: 'UNREACHABLE', message: 'The server cannot be reached.' });
  });
}

async function resultOf<Body>(response: Response): Promise<Body> {
  if (!response.ok) throw new ApiError(await jsonOf<Problem>(response));
  return jsonOf<Body>(response);
}

async function jsonOf<Body>(response: Response): Promise<Body> {
  try {
    return JSON.parse(await response.text(), keepDigits) as Body;
  } catch {
    const message = `The reply, with status ${response.status}, is broken or not from Weir.`;
    throw new ApiError({ code: 'UNREACHABLE', message });
  }
}

/** A number that JavaScript would round stays as the text that the server wrote. */
function keepDigits(_: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? '';
  return typeof value === 'number' && source.length > 15 && String(value) !== source ? source : value;
}
