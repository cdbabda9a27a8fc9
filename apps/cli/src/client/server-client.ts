import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { ERROR_STATUS, WeirError, type ErrorCode } from '#lib/errors';

const DEFAULT_URL = 'http://127.0.0.1:8080';

export interface ServerResponse {
  readonly headers: IncomingHttpHeaders;
  /** Throws if the connection breaks before the end. */
  readonly body: AsyncIterable<Buffer>;
}

/** Talks to a Weir server. It uses node:http, since `fetch` loads slowly and gives up on a long statement. */
export class ServerClient {
  private readonly base: URL;

  constructor(
    serverUrl: string,
    private readonly token: string,
  ) {
    const base = URL.parse(serverUrl.endsWith('/') ? serverUrl : `${serverUrl}/`);
    if (!base || !['http:', 'https:'].includes(base.protocol)) {
      throw new WeirError('INVALID_CONFIGURATION', 'WEIR_URL is not an http or https URL', {
        suggestion: `Write it like ${DEFAULT_URL}.`,
      });
    }
    if (!/^[!-~]+$/.test(token)) {
      throw new WeirError(
        'UNAUTHENTICATED',
        `WEIR_TOKEN ${token ? 'holds characters that no token has' : 'is not set'}`,
        {
          suggestion: "The first admin's token is in admin.token, in the server's data directory.",
        },
      );
    }
    this.base = base;
  }

  static fromEnvironment(environment: NodeJS.ProcessEnv): ServerClient {
    return new ServerClient(environment['WEIR_URL'] || DEFAULT_URL, environment['WEIR_TOKEN']?.trim() ?? '');
  }

  /** Posts `body` as JSON, or without one, gets. The path has no leading slash. */
  async send(path: string, mediaType: string, body?: unknown, signal?: AbortSignal): Promise<ServerResponse> {
    const response = await this.request(path, mediaType, body, signal);
    if (response.statusCode !== 200 || !response.headers['content-type']?.startsWith(mediaType)) {
      throw await this.failureIn(response);
    }
    return { headers: response.headers, body: wholeBodyOf(response) };
  }

  private async request(
    path: string,
    accept: string,
    body: unknown,
    signal?: AbortSignal,
  ): Promise<IncomingMessage> {
    const { request } = await (this.base.protocol === 'https:' ? import('node:https') : import('node:http'));
    const headers = { accept, authorization: `Bearer ${this.token}`, 'content-type': 'application/json' };
    const method = body === undefined ? 'GET' : 'POST';
    return new Promise((resolve, reject) => {
      request(new URL(path, this.base), { method, headers, signal }, resolve)
        .on('error', (cause) => reject(this.connectionFailure(cause)))
        .end(JSON.stringify(body));
    });
  }

  private connectionFailure({ code, message }: NodeJS.ErrnoException): WeirError {
    const { origin } = this.base;
    if (code === 'ECONNRESET' || code === 'EPIPE') {
      return new WeirError('CANCELLED', `The connection to ${origin} broke before an answer came`, {
        suggestion: 'Some of the statements may have run.',
      });
    }
    const reason = code === 'ECONNREFUSED' ? 'nothing is listening there' : message || code;
    return new WeirError('INVALID_CONFIGURATION', `Cannot reach Weir at ${origin}: ${reason}`, {
      suggestion: 'Start it with `weir serve`, or set WEIR_URL.',
    });
  }

  private async failureIn(response: IncomingMessage): Promise<WeirError> {
    const { code, message } = await text(response)
      .then((body): Record<string, unknown> => {
        const { errors: [first] = [], ...plain } = JSON.parse(body);
        return { ...plain, ...first, ...first?.extensions };
      })
      .catch((): Record<string, unknown> => ({}));
    if (typeof code === 'string' && typeof message === 'string') {
      const known = Object.hasOwn(ERROR_STATUS, code) ? (code as ErrorCode) : 'INTERNAL';
      return Object.assign(new WeirError(known, message), { message });
    }
    return new WeirError(
      'INVALID_CONFIGURATION',
      `The answer from ${this.base.origin} (HTTP ${response.statusCode}) is not Weir's`,
      { suggestion: 'Check WEIR_URL, and any proxy in between.' },
    );
  }
}

export function incompleteResult(headers: IncomingHttpHeaders): WeirError {
  const requestId = headers['x-request-id'];
  return new WeirError('CANCELLED', 'The result broke off before its end, so it is incomplete', {
    suggestion: requestId ? `The server's log has the cause, under request ${String(requestId)}.` : undefined,
  });
}

async function* wholeBodyOf(response: IncomingMessage): AsyncIterable<Buffer> {
  try {
    yield* response;
  } catch {
    throw incompleteResult(response.headers);
  }
}
