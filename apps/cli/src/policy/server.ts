import { json } from 'node:stream/consumers';
import { ERROR_STATUS, WeirError, type ErrorCode } from '#lib/errors';
import type { ExportRequest, Plan, SourceFile, TestReport, Validation } from '#lib/policy-files';
import { ServerClient } from '../client/server-client.js';

export interface FolderRequest {
  readonly files: readonly SourceFile[];
  readonly allowEmpty?: boolean | undefined;
}

/** What can be done both on a server and from a snapshot. */
export interface Reviewer {
  validate(request: FolderRequest): Promise<Validation>;
  test(request: FolderRequest): Promise<TestReport>;
  plan(request: FolderRequest): Promise<Plan>;
}

const LOCATION = 'location { file line column }';
const VALIDATION = `valid problems { severity ${LOCATION} message suggestion }`;
const REPORT = `${VALIDATION} results { suite name ${LOCATION} passed failures explanation }`;
const PLAN = `folder ${VALIDATION} widens
  access { principals objects gained lost rows rowsBefore rowsAfter
    columns { name before after direction sensitiveTags } sensitiveTags restrictsWriter widens }
  changes { action kind before after madeBy madeAt }
  drift { action description by at undone }
  kept { description reason } adopted released fingerprint`;

const VARIABLE_TYPES: Record<string, string> = {
  files: '[PolicyFileInput!]!',
  allowEmpty: 'Boolean!',
  manages: '[String!]',
};

interface Reply<Result> {
  readonly data?: { readonly result: Result } | null;
  readonly errors?: readonly { readonly message: string; readonly extensions?: { readonly code?: string } }[];
}

export class PolicyServer implements Reviewer {
  constructor(private readonly client: ServerClient) {}

  static connect(): PolicyServer {
    return new PolicyServer(ServerClient.fromEnvironment(process.env));
  }

  export(request: ExportRequest): Promise<SourceFile[]> {
    return this.ask('query', 'exportPolicies', request, '{ path text }');
  }

  snapshot(): Promise<string> {
    return this.ask('query', 'policySnapshot', {}, '');
  }

  validate(request: FolderRequest): Promise<Validation> {
    return this.ask('query', 'validatePolicies', request, `{ ${VALIDATION} }`);
  }

  test(request: FolderRequest): Promise<TestReport> {
    return this.ask('query', 'testPolicies', request, `{ ${REPORT} }`);
  }

  plan(request: FolderRequest): Promise<Plan> {
    return this.ask('query', 'planPolicies', request, `{ ${PLAN} }`);
  }

  apply(
    request: FolderRequest & Partial<Record<'fingerprint' | 'commit' | 'author', string | undefined>>,
  ): Promise<Plan> {
    return this.ask('mutation', 'applyPolicies', request, `{ ${PLAN} }`);
  }

  async release(name: string): Promise<void> {
    await this.ask('mutation', 'releasePolicyFolder', { name }, '{ warnings }');
  }

  private async ask<Result>(
    operation: string,
    field: string,
    variables: object,
    selection: string,
  ): Promise<Result> {
    const names = Object.entries(variables).flatMap(([name, value]) => (value === undefined ? [] : [name]));
    const listed = (each: (name: string) => string): string =>
      names.length > 0 ? `(${names.map(each).join(', ')})` : '';
    const declared = listed((name) => `$${name}: ${VARIABLE_TYPES[name] ?? 'String!'}`);
    const query = `${operation} ${declared} { result: ${field}${listed((name) => `${name}: $${name}`)} ${selection} }`;
    const { body } = await this.client.send('graphql', 'application/json', { query, variables });
    const { data, errors: [error] = [] } = (await json(
      body as AsyncIterable<Buffer> & NodeJS.ReadableStream,
    )) as Reply<Result>;
    if (data && !error) return data.result;
    const { message = 'The server gave no answer.', extensions: { code = '' } = {} } = error ?? {};
    throw Object.assign(
      new WeirError(Object.hasOwn(ERROR_STATUS, code) ? (code as ErrorCode) : 'INTERNAL', message),
      { message },
    );
  }
}
