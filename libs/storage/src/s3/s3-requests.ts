import { setTimeout as sleep } from 'node:timers/promises';
import { WeirError } from '#lib/errors';
import { displayUrl } from '../location.js';

const MOST_ATTEMPTS = 5;
/** A server that has been silent for two whole time-outs is not worth more waiting. */
const MOST_TIMEOUTS = 2;
const FIRST_PAUSE_MS = 100;
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const PASSING_CODES = /^(RequestTimeout|ConditionalRequestConflict|OperationAborted|Throttling\w*)$/;
const NETWORK_CODES = /^(ECONN\w+|EPIPE|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH|ERR_STREAM_PREMATURE_CLOSE)$/;
/** AWS answers 403 and MinIO 400, each with a code that it also uses for other things. */
const OBJECT_LOCK_MESSAGE = /protected by object lock|WORM protected/i;

export interface Action {
  readonly verb: string;
  readonly url: string;
  readonly timeoutMs: number;
  /** The IAM action to name in a refusal. */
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

/** What the SDK and Node put on their errors. */
interface Failure {
  readonly name?: string;
  readonly code?: string;
  readonly message?: string;
  readonly roleArn?: string;
  readonly $metadata?: { readonly httpStatusCode?: number };
  readonly $response?: { readonly headers?: Record<string, string | undefined> };
}

export function statusOf(error: unknown): number | undefined {
  return (error as Failure).$metadata?.httpStatusCode;
}

/** AWS names the bucket's region in a redirect, and in any answer to HeadBucket. */
export function regionNamedBy(error: unknown): string | undefined {
  return (error as Failure).$response?.headers?.['x-amz-bucket-region'];
}

/** S3 itself refused, and would again. */
export function isRefusedByS3(error: unknown): boolean {
  return statusOf(error) !== undefined && !mayPass(error as Failure) && !(error as Failure).roleArn;
}

/** A 404 for the object itself. */
export function isNoSuchKey(error: unknown): boolean {
  return statusOf(error) === 404 && !(error as Failure).roleArn;
}

/** Runs one request under a time-out, and repeats it with backoff while its failure is transient. */
export async function withRetries<T>(action: Action, request: (attempt: Attempt) => Promise<T>): Promise<T> {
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
      const timedOut = controller.signal.aborted;
      if (timedOut) timeouts++;
      if (
        attempts >= MOST_ATTEMPTS ||
        timeouts >= MOST_TIMEOUTS ||
        !(timedOut || mayPass(error as Failure))
      ) {
        const failed = `Cannot ${action.verb} ${displayUrl(action.url)}`;
        const tries = attempts > 1 ? `, after ${attempts} attempts` : '';
        if (!timedOut) throw explain(error as Failure, failed, tries, action.permission);
        throw new WeirError(
          'STORAGE_UNAVAILABLE',
          `${failed}: S3 timed out (${action.timeoutMs} ms)${tries}`,
        );
      }
    } finally {
      clearTimeout(timer);
      action.signal?.removeEventListener('abort', abort);
    }
    await sleep(FIRST_PAUSE_MS * 2 ** (attempts - 1) * (0.5 + Math.random() / 2));
  }
}

function mayPass(failure: Failure): boolean {
  return (
    PASSING_STATUSES.has(statusOf(failure) ?? 0) ||
    PASSING_CODES.test(failure.name ?? '') ||
    NETWORK_CODES.test(failure.code ?? '')
  );
}

/** Neither the server's message nor the SDK's error are passed on: both can quote keys, tokens and signatures. */
function explain(failure: Failure, failed: string, tries: string, permission?: string): WeirError {
  const status = statusOf(failure);
  const label = [failure.code, failure.name].find((text) =>
    /^(?!Error$|Unknown)[A-Za-z_]{1,48}$/.test(text ?? ''),
  );
  const detail = label ? ` (${label})` : '';
  if (failure.name === 'CredentialsProviderError') {
    return new WeirError('STORAGE_DENIED', `${failed}: no S3 credentials were found`, {
      suggestion: 'Give a storage credential, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.',
    });
  }
  if (failure.code === 'ENOSPC') {
    return new WeirError('STORAGE_UNAVAILABLE', `${failed}: the local disk is full`);
  }
  const service = failure.roleArn ? `STS, asked for the role ${failure.roleArn},` : 'S3';
  if (status === undefined || status < 300) {
    return new WeirError(
      'STORAGE_UNAVAILABLE',
      `${failed}: ${service} gave no usable answer${detail}${tries}`,
    );
  }
  const answered = `${service} answered ${status}${detail}${tries}`;
  if (isNoSuchKey(failure)) {
    const missing = failure.name === 'NoSuchBucket' ? 'bucket' : 'file';
    return new WeirError('PATH_NOT_FOUND', `${failed}: no such ${missing}; ${answered}`);
  }
  if (OBJECT_LOCK_MESSAGE.test(failure.message ?? '')) {
    return new WeirError('STORAGE_DENIED', `${failed}: Object Lock protects it; ${answered}`, {
      suggestion: 'Wait until its retention period ends, or lift its legal hold in S3.',
    });
  }
  if (permission && failure.name === 'AccessDenied' && !failure.roleArn) {
    return new WeirError('STORAGE_DENIED', `${failed}: the credential lacks ${permission}; ${answered}`, {
      suggestion: `Allow ${permission} to the storage credential.`,
    });
  }
  const isDenied = status === 401 || status === 403 || /Token/.test(failure.name ?? '');
  if (isDenied || (failure.roleArn && !mayPass(failure))) {
    return new WeirError('STORAGE_DENIED', `${failed}: access denied; ${answered}`, {
      suggestion: 'Check the credential and what it is allowed to do.',
    });
  }
  return new WeirError('STORAGE_UNAVAILABLE', `${failed}: ${answered}`);
}
