import { setTimeout as sleep } from 'node:timers/promises';
import { WeirError } from '#lib/errors';
import { displayUrl } from './location.js';
import type { Storage } from './storage.js';

// Time-outs, retries and errors for every remote store. The SDKs' own retries are turned off, because they cannot
// repeat a body that broke off, or tell whose conditional write took effect.

export const DEFAULT_TIMEOUT_MS = 30_000;
const MOST_ATTEMPTS = 5;
/** A server that has been silent for two whole time-outs is not worth more waiting. */
const MOST_TIMEOUTS = 2;
const FIRST_PAUSE_MS = 100;
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const NETWORK_CODES =
  /^(ECONN\w+|EPIPE|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH|ERR_STREAM_PREMATURE_CLOSE|UND_ERR_(SOCKET|\w+_TIMEOUT))$/;

export interface Action {
  readonly verb: string;
  readonly url: string;
  readonly timeoutMs: number;
  /** The store's permission to name in a refusal. */
  readonly permission?: string;
  /** Ends the request, which then fails with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

export interface Attempt {
  readonly abortSignal: AbortSignal;
  /** Restarts the time-out. A transfer may take any time while its bytes keep moving. */
  progress(): void;
  /** An earlier attempt may have taken effect although it seemed to fail. */
  readonly isRepeat: boolean;
}

/** What a provider makes of an error. No text of the server or the SDK belongs in it: both can quote secrets. */
export interface Failure {
  /** The HTTP status, if an answer came. */
  readonly status?: number | undefined;
  /** The store's name for the error, such as `SlowDown`. It is shown only if it is one plain word. */
  readonly code?: string | undefined;
  /** Who answered, where that is not the store itself but, say, its token service. */
  readonly service?: string | undefined;
  /** Overrides what the status says of whether a repeat may succeed. */
  readonly mayPass?: boolean | undefined;
  /** Overrides what the status says of the cause. */
  readonly cause?: Cause | undefined;
}

export interface Cause {
  readonly code: 'PATH_NOT_FOUND' | 'STORAGE_DENIED' | 'STORAGE_UNAVAILABLE' | 'NOT_SUPPORTED';
  /** Continues `Cannot read the file: `. */
  readonly problem: string;
  readonly suggestion?: string;
}

export interface Service {
  /** For messages, such as `S3`. */
  readonly name: string;
  /** Broken connections and a full disk are recognised without it. */
  failureOf(error: unknown, action: Action): Failure;
}

export const ACCESS_DENIED: Cause = {
  code: 'STORAGE_DENIED',
  problem: 'access denied',
  suggestion: 'Check the credential and what it is allowed to do.',
};

export const lacking = (permission: string): Cause => ({
  code: 'STORAGE_DENIED',
  problem: `the credential lacks ${permission}`,
  suggestion: `Allow ${permission} to the storage credential.`,
});

/** Runs one request under a time-out, and repeats it with backoff while its failure is transient. */
export async function sendWithRetries<T>(
  service: Service,
  action: Action,
  request: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  for (let attempts = 1, timeouts = 0; ; attempts++) {
    action.signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, action.timeoutMs);
    action.signal?.addEventListener('abort', abort);
    const aborted = new Promise<never>((_, reject) => controller.signal.addEventListener('abort', reject));
    try {
      const attempt = {
        abortSignal: controller.signal,
        progress: () => timer.refresh(),
        isRepeat: attempts > 1,
      };
      return await Promise.race([request(attempt), aborted]);
    } catch (error) {
      action.signal?.throwIfAborted();
      if (error instanceof WeirError) throw error;
      const failure = controller.signal.aborted ? undefined : service.failureOf(error, action);
      if (!failure) timeouts++;
      if (attempts >= MOST_ATTEMPTS || timeouts >= MOST_TIMEOUTS || (failure && !mayPass(failure, error))) {
        const failed = `Cannot ${action.verb} ${displayUrl(action.url)}`;
        const tries = attempts > 1 ? `, after ${attempts} attempts` : '';
        if (failure) throw explain(failure.service ?? service.name, failure, error, failed, tries);
        throw new WeirError(
          'STORAGE_UNAVAILABLE',
          `${failed}: ${service.name} timed out (${action.timeoutMs} ms)${tries}`,
        );
      }
    } finally {
      clearTimeout(timer);
      action.signal?.removeEventListener('abort', abort);
    }
    await sleep(FIRST_PAUSE_MS * 2 ** (attempts - 1) * (0.5 + Math.random() / 2));
  }
}

/** `bytes` add a tenth of the time-out for each megabyte, for a client that reports no progress while it sends. */
export function timeoutFor(timeoutMs = DEFAULT_TIMEOUT_MS, bytes = 0): number {
  return Math.round(timeoutMs * (1 + bytes / 1e7));
}

/** Runs `work` through `sendWithRetries`. */
export type Sender<Call, T> = (work: (call: Call) => Promise<T>) => Promise<T>;

interface ConditionalCreate<Call> {
  readonly send: Sender<Call, boolean | 'unsure'>;
  create(call: Call): Promise<unknown>;
  isTaken(error: unknown): boolean;
}

/** `putIfAbsent` for a store with a conditional create. If an answer was lost, the content says whose write it was. */
export async function createOnce<Call extends Attempt>(
  storage: Pick<Storage, 'read'>,
  url: string,
  bytes: Uint8Array,
  { send, create, isTaken }: ConditionalCreate<Call>,
): Promise<boolean> {
  const outcome = await send(async (call) => {
    try {
      await create(call);
      return true;
    } catch (error) {
      if (!isTaken(error)) throw error;
      return call.isRepeat && 'unsure';
    }
  });
  return outcome === 'unsure' ? Buffer.compare(await storage.read(url), bytes) === 0 : outcome;
}

export function mayPass(failure: Failure, error: unknown): boolean {
  return (
    failure.mayPass ?? (PASSING_STATUSES.has(failure.status ?? 0) || NETWORK_CODES.test(systemCodeOf(error)))
  );
}

/** `fetch` wraps the socket's error. */
function systemCodeOf(error: unknown): string {
  const { code, cause } = (error ?? {}) as { code?: unknown; cause?: { code?: unknown } };
  return [code, cause?.code].find((one) => typeof one === 'string') ?? '';
}

function explain(
  service: string,
  failure: Failure,
  error: unknown,
  failed: string,
  tries: string,
): WeirError {
  const { status } = failure;
  if (systemCodeOf(error) === 'ENOSPC')
    return new WeirError('STORAGE_UNAVAILABLE', `${failed}: the local disk is full`);
  const label = [failure.code, systemCodeOf(error)].find((text) =>
    /^(?!Error$|Unknown)[A-Za-z_]{1,48}$/.test(text ?? ''),
  );
  const detail = `${label ? ` (${label})` : ''}${tries}`;
  const isAnswered = status !== undefined && status >= 300;
  const answer = isAnswered
    ? `${service} answered ${status}${detail}`
    : `${service} gave no usable answer${detail}`;
  const cause = failure.cause ?? causeOf(failure);
  if (!cause) return new WeirError('STORAGE_UNAVAILABLE', `${failed}: ${answer}`);
  return new WeirError(cause.code, `${failed}: ${cause.problem}${isAnswered ? `; ${answer}` : ''}`, {
    suggestion: cause.suggestion,
  });
}

function causeOf({ status, service }: Failure): Cause | undefined {
  if (status === 401 || status === 403) return ACCESS_DENIED;
  // A token service's 404 must not pass for a missing file.
  return status === 404 && service === undefined
    ? { code: 'PATH_NOT_FOUND', problem: 'no such file' }
    : undefined;
}
