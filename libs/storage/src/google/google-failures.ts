import { ACCESS_DENIED, type Action, type Cause, type Failure, lacking, type Service } from '../requests.js';

/** An answer that is no success. What the server wrote is only matched, since it can quote secrets. */
export class Refusal extends Error {
  readonly #answer: string;

  constructor(
    readonly status: number,
    answer: string,
  ) {
    super(`Google answered ${status}`);
    this.#answer = answer;
  }

  get reason(): string | undefined {
    return /"(?:reason|error)"\s*:\s*"(\w+)"/.exec(this.#answer)?.[1];
  }

  says(pattern: RegExp): boolean {
    return pattern.test(this.#answer);
  }
}

/** A failure to get a token, which says nothing about any file. */
export class SignInFailure extends Error {
  constructor(
    readonly service: string,
    cause: unknown,
  ) {
    super('No token', { cause });
  }
}

export const isRefusal = (error: unknown, ...statuses: number[]): error is Refusal =>
  error instanceof Refusal && statuses.includes(error.status);

export const GOOGLE: Service = { name: 'Google Cloud Storage', failureOf };

function failureOf(error: unknown, { permission }: Action): Failure {
  if (error instanceof SignInFailure) return signInFailureOf(error);
  if (!(error instanceof Refusal)) return {};
  return {
    status: error.status,
    code: error.reason,
    mayPass: /^(user)?rateLimitExceeded$/i.test(error.reason ?? '') || undefined,
    cause: causeOf(error, permission),
  };
}

function causeOf(refusal: Refusal, permission: string | undefined): Cause | undefined {
  if (refusal.status === 404 && refusal.says(/bucket does not exist/i))
    return { code: 'PATH_NOT_FOUND', problem: 'no such bucket' };
  if (refusal.status !== 403) return undefined;
  if (refusal.says(/retentionPolicyNotMet|objectUnderActiveHold|under active [\w-]+ hold/i)) {
    return {
      code: 'STORAGE_DENIED',
      problem: 'a hold or a retention policy protects it',
      suggestion: 'Wait until its retention period ends, or release its hold in Google Cloud Storage.',
    };
  }
  return permission && refusal.says(/does not have storage\./) ? lacking(permission) : undefined;
}

function signInFailureOf({ service, cause }: SignInFailure): Failure {
  const { status, message = '' } = cause as { status?: number; message?: string };
  if (
    /default credentials|GOOGLE_APPLICATION_CREDENTIALS|does not exist, or it is not a file/.test(message)
  ) {
    const suggestion = 'Set GOOGLE_APPLICATION_CREDENTIALS, or run gcloud auth application-default login.';
    return { cause: { code: 'STORAGE_DENIED', problem: 'no Google credentials were found', suggestion } };
  }
  const isDenied = status !== undefined && [400, 401, 403, 404].includes(status);
  const code = cause instanceof Refusal ? cause.reason : undefined;
  return { service, status, code, cause: isDenied ? ACCESS_DENIED : undefined };
}
