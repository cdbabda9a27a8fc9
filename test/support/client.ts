export interface SqlResult {
  columns: string[];
  types: string[];
  warnings: string[];
  context: { catalog?: string; schema?: string };
  rows: Record<string, unknown>[];
}

export interface GraphqlReply<Data> {
  status: number;
  data?: Data;
  errors?: { message: string; path?: (string | number)[]; extensions: { code: string } }[];
}

/** What a door answered in place of a result. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** One principal's way in to a running server. */
export class WeirClient {
  constructor(
    readonly url: string,
    readonly token: string,
  ) {}

  fetch(path: string, init: RequestInit & { headers?: Record<string, string> } = {}): Promise<Response> {
    return fetch(this.url + path, {
      ...init,
      headers: { authorization: `Bearer ${this.token}`, ...init.headers },
    });
  }

  post(
    path: string,
    body: unknown,
    headers: Record<string, string> = {},
    signal?: AbortSignal,
  ): Promise<Response> {
    const init = { method: 'POST', body: JSON.stringify(body), signal };
    return this.fetch(path, { ...init, headers: { 'content-type': 'application/json', ...headers } });
  }

  /** Throws a Refusal. */
  async sql(sql: string, token = this.token): Promise<SqlResult> {
    const response = await this.post('/api/sql', { sql }, { authorization: `Bearer ${token}` });
    const body = (await response.json()) as SqlResult & Refusal;
    if (!response.ok) throw new Refusal(response.status, body.code, body.message);
    return body;
  }

  async rows(sql: string): Promise<SqlResult['rows']> {
    return (await this.sql(sql)).rows;
  }

  /** The refusal that the statements get. Throws if they succeed. */
  async refusal(sql: string): Promise<{ status: number; code: string; message: string }> {
    const outcome = await this.sql(sql).catch((error: unknown) => error);
    if (outcome instanceof Refusal)
      return { status: outcome.status, code: outcome.code, message: outcome.message };
    throw outcome instanceof Error ? outcome : new Error(`Not refused: ${sql}`);
  }

  /** The data. Throws the first error as a Refusal. */
  async graphql<Data = Record<string, unknown>>(query: string, variables?: object): Promise<Data> {
    const { status, data, errors: [error] = [] } = await this.graphqlReply<Data>(query, variables);
    if (error) throw new Refusal(status, error.extensions.code, error.message);
    return data as Data;
  }

  async graphqlReply<Data = Record<string, unknown>>(
    query: string,
    variables?: object,
  ): Promise<GraphqlReply<Data>> {
    const response = await this.post('/graphql', { query, variables });
    return { status: response.status, ...((await response.json()) as object) };
  }

  /** A client for an existing user or service principal, with a new token. */
  async as(principal: string): Promise<WeirClient> {
    const [row] = await this.rows(`CREATE TOKEN FOR \`${principal.replaceAll('`', '``')}\``);
    return new WeirClient(this.url, String(row?.['token']));
  }
}
