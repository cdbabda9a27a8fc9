import type { PipelineResponse } from '@azure/core-rest-pipeline';
import type { Pipeline } from '@azure/storage-blob';
import { LargeReadsAgent } from '../http-agent.js';

// A table is read in thousands of small requests, and an SDK client with its serializers costs several times the
// CPU of the request itself. So reads use only the SDK's pipeline, which signs in and knows the proxy.

const SUCCESSES = new Set([200, 206]);

export interface DirectRequest {
  readonly method: 'GET' | 'HEAD';
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly abortSignal: AbortSignal;
}

/** The body of a GET is a stream. Any status but a success is thrown, in the form of the SDK's errors. */
export type DirectSender = (request: DirectRequest) => Promise<PipelineResponse>;

export async function directSender(endpoint: string, pipeline: Pipeline): Promise<DirectSender> {
  const { BlobServiceClient } = await import('@azure/storage-blob');
  const { createHttpHeaders, createPipelineRequest, formDataPolicyName, proxyPolicyName, RestError } =
    await import('@azure/core-rest-pipeline');
  const { context } = new (class extends BlobServiceClient {
    readonly context = this.storageClientContext;
  })(endpoint, pipeline);
  // No request has a form, and looking for one makes Node load its `fetch`.
  context.pipeline.removePolicy({ name: formDataPolicyName });
  if (endpoint.startsWith('http:')) {
    const agent = new LargeReadsAgent();
    context.pipeline.addPolicy(
      {
        name: 'largeReads',
        sendRequest: (request, next) => next(Object.assign(request, { agent: request.agent ?? agent })),
      },
      // A proxy has an agent of its own.
      { afterPolicies: [proxyPolicyName] },
    );
  }

  return async ({ headers, ...request }) => {
    const response = await context.sendRequest(
      createPipelineRequest({
        ...request,
        headers: createHttpHeaders({ ...headers, 'x-ms-version': context.version }),
        streamResponseStatusCodes: SUCCESSES,
        // Whether an endpoint may be HTTP is decided with the credential.
        allowInsecureConnection: true,
      }),
    );
    const { status: statusCode, bodyAsText } = response;
    if (SUCCESSES.has(statusCode)) return response;
    const code = response.headers.get('x-ms-error-code') ?? /<Code>(\w+)</.exec(bodyAsText ?? '')?.[1];
    throw new RestError(`Azure answered ${statusCode}`, { statusCode, code });
  };
}
