export interface Problem {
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

/** From a route that needs no token. */
export async function getPublic<Body>(path: string): Promise<Body> {
  return resultOf<Body>(await reach(path, {}));
}

export async function postPublic<Body>(path: string, body: unknown): Promise<Body> {
  return resultOf<Body>(await postJson(path, body));
}

export function postJson(path: string, body: unknown, headers = {}, signal?: AbortSignal): Promise<Response> {
  return reach(path, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal: signal ?? null,
  });
}

function reach(path: string, init: RequestInit): Promise<Response> {
  return fetch(path, init).catch(() => {
    throw new ApiError({ code: 'UNREACHABLE', message: 'The server cannot be reached.' });
  });
}

export async function assertAccepted(response: Response): Promise<void> {
  if (!response.ok) throw new ApiError(await jsonOf<Problem>(response));
}

export async function resultOf<Body>(response: Response): Promise<Body> {
  await assertAccepted(response);
  return jsonOf<Body>(response);
}

export async function jsonOf<Body>(response: Response): Promise<Body> {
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
