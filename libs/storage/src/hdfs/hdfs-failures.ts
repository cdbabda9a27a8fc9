import { ACCESS_DENIED, type Cause, type Failure } from '../requests.js';

/** An answer that is not the one asked for. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    /** The Java class, where Hadoop itself answered. */
    readonly exception = '',
    /** Hadoop's own text, which can quote the token. It is matched, and never shown. */
    readonly text = '',
    readonly asksForKerberos = false,
  ) {
    super('WebHDFS refused');
  }
}

export const isException = (error: unknown, ...names: string[]): error is Refusal =>
  error instanceof Refusal && names.includes(error.exception);

/** A bare 404 is not enough: any web server answers that. */
export function isMissing(error: unknown): boolean {
  return isException(error, 'FileNotFoundException') || isBelowFile(error);
}

function isBelowFile(error: unknown): boolean {
  return (
    isException(error, 'ParentNotDirectoryException') ||
    (isException(error, 'AccessControlException') && /^\/.*\(is not a directory\)/s.test(error.text))
  );
}

/** A standby that is given a token wraps its answer in a SecurityException. */
export function isStandby(error: unknown): boolean {
  return (
    isException(error, 'StandbyException', 'ObserverRetryOnActiveException') ||
    (isException(error, 'SecurityException', 'InvalidToken') && error.text.includes('StandbyException'))
  );
}

export function isUnreachable(error: unknown): boolean {
  const { code = '' } = error as NodeJS.ErrnoException;
  return /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/.test(code);
}

/** A DataNode that gave no answer. `code` is the socket's. */
export class DataNodeFailure extends Error {
  readonly code: string | undefined;

  constructor(error: unknown) {
    super('The DataNode did not answer');
    this.code = (error as NodeJS.ErrnoException).code;
  }
}

const unavailable = (problem: string, suggestion?: string): Cause => ({
  code: 'STORAGE_UNAVAILABLE',
  problem,
  suggestion,
});

const NEW_TOKEN = 'Get a new delegation token, and give it as hdfs_delegation_token.';

export function failureOf(error: unknown, verb: string, hasToken: boolean): Failure {
  if (error instanceof DataNodeFailure) {
    const suggestion = 'Weir must reach every DataNode under the name that the NameNode gives it.';
    return { cause: unavailable('a DataNode gave no answer', suggestion) };
  }
  if (!(error instanceof Refusal)) return {};
  const mayPass = isStandby(error) || isException(error, 'RetriableException', 'SafeModeException');
  return {
    status: error.status,
    code: error.exception,
    mayPass: mayPass || undefined,
    cause: causeOf(error, verb, hasToken),
  };
}

// Hadoop answers 403 to every IOException, so the status says little.
function causeOf(refusal: Refusal, verb: string, hasToken: boolean): Cause | undefined {
  const { status, exception, asksForKerberos } = refusal;
  if (isStandby(refusal))
    return unavailable('no NameNode is active', 'List every NameNode in the endpoint, with commas between.');
  if (isMissing(refusal)) {
    if (verb !== 'write') return { code: 'PATH_NOT_FOUND', problem: 'no such file' };
    return unavailable(isBelowFile(refusal) ? 'a file stands where its folder would' : 'its folder is gone');
  }
  const isUnknownCaller =
    status === 401 || (status === 403 && ['', 'InvalidToken', 'SecurityException'].includes(exception));
  if (isUnknownCaller && hasToken) {
    const problem = 'the delegation token has expired or is not valid';
    return { code: 'STORAGE_DENIED', problem, suggestion: NEW_TOKEN };
  }
  if (asksForKerberos) {
    const problem = 'the cluster asks for Kerberos, where Weir needs a delegation token';
    return { code: 'STORAGE_DENIED', problem, suggestion: NEW_TOKEN };
  }
  if (isUnknownCaller || ['AccessControlException', 'AuthorizationException'].includes(exception))
    return ACCESS_DENIED;
  if (exception === 'SafeModeException') return unavailable('the NameNode is in safe mode');
  if (/Quota\w*ExceededException$/.test(exception)) return unavailable('a quota is used up');
  if (exception === 'UnsupportedOperationException')
    return unavailable(
      'the endpoint lacks an operation, as a router does',
      "Give the NameNodes' own HTTP addresses.",
    );
  if (exception !== '') return unavailable('the request failed');
  return status === 429 || status >= 500
    ? undefined
    : unavailable('the endpoint does not answer as WebHDFS', "Give the NameNode's HTTP address.");
}
