import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Types } from '#lib/expr';
import { plainBatch } from './results/result.js';
import { fetched, metadataOf } from './results/row-set.js';
import { Operation, type Work } from './sessions/operation.js';
import { Sessions, type WarehouseSession } from './sessions/sessions.js';
import {
  FETCH_LOG,
  OPERATION_STATE,
  OPERATION_TYPE,
  ORIENTATION,
  type Request,
  type Response,
  type Status,
  SUCCESS,
} from './thrift/cli-types.js';

/** A client cannot cancel before it has the handle, nor, in Python, while it waits for a status. */
const DIRECT_WAIT_MS = 1000;
const STATUS_WAIT_MS = 250;

export interface CallContext {
  readonly caller: Caller;
  statusOf(error: unknown): Status;
}

type Start = Pick<
  Request<'ExecuteStatement'>,
  'sessionHandle' | 'getDirectResults' | 'runAsync' | 'queryTimeout'
>;
type OnOperation = Request<'CloseOperation'>;

/** The calls that start an operation, follow it and read its result. */
@Injectable()
export class OperationCalls {
  constructor(private readonly sessions: Sessions) {}

  /** With direct results, a quick and small result takes one round trip, and leaves nothing open. */
  async start(
    context: CallContext,
    { sessionHandle, getDirectResults: size, runAsync, queryTimeout }: Start,
    type: keyof typeof OPERATION_TYPE,
    work: (caller: Caller, session: WarehouseSession) => ReturnType<Work>,
  ): Promise<Response<'ExecuteStatement'>> {
    const { caller } = context;
    const session = this.sessions.session(caller, sessionHandle?.sessionId);
    const timeout = queryTimeout || session.settings.timeoutSeconds;
    const create = (): Operation => new Operation(caller, (own) => work(own, session), timeout);
    const [operationId, operation] = this.sessions.start(caller, session, create);
    cancelOnDisconnect(caller, operation);
    const operationHandle = { operationId, operationType: OPERATION_TYPE[type], hasResultSet: true };
    const startedAt = performance.now();
    if (!runAsync) await operation.result();
    if (!size) return { status: SUCCESS, operationHandle };

    await operation.wait(DIRECT_WAIT_MS);
    const operationStatus = await statusOf(context, operation);
    if (operationStatus.operationState !== OPERATION_STATE.finished)
      return { status: SUCCESS, operationHandle, directResults: { operationStatus } };
    const result = await operation.result();
    // Access was decided at the start, which for a quick query is recent enough.
    const isQuick = performance.now() - startedAt <= DIRECT_WAIT_MS;
    const page = await operation.fetch(
      size,
      undefined,
      isQuick ? undefined : () => result.assertReadable?.(caller),
    );
    if (!page.hasMore) await this.sessions.close(caller, operation);
    const resultSetMetadata = metadataOf(result);
    const directResults = {
      operationStatus,
      resultSetMetadata,
      resultSet: { ...fetched(result, page), resultSetMetadata },
      closeOperation: page.hasMore ? undefined : { status: SUCCESS },
    };
    return { status: SUCCESS, operationHandle, directResults };
  }

  async status(context: CallContext, request: OnOperation): Promise<Response<'GetOperationStatus'>> {
    const operation = this.find(context, request);
    // Some drivers ask again without a pause.
    await operation.wait(STATUS_WAIT_MS);
    return statusOf(context, operation);
  }

  async metadata(context: CallContext, request: OnOperation): Promise<Response<'GetResultSetMetadata'>> {
    return metadataOf(await this.find(context, request).result());
  }

  async fetch(context: CallContext, request: Request<'FetchResults'>): Promise<Response<'FetchResults'>> {
    const { caller } = context;
    const operation = this.find(context, request);
    if (request.fetchType === FETCH_LOG) {
      const batches = [plainBatch(operation.takeWarnings().map((warning) => [warning]))];
      return fetched(
        { columns: [{ name: 'log', type: Types.string }] },
        { batches, offset: 0, hasMore: false },
      );
    }
    cancelOnDisconnect(caller, operation);
    const result = await operation.result();
    const page = await operation.fetch(request, startOf(request), () => result.assertReadable?.(caller));
    return {
      ...fetched(result, page),
      resultSetMetadata: request.includeResultSetMetadata === false ? undefined : metadataOf(result),
    };
  }

  async cancel(context: CallContext, request: OnOperation): Promise<Response<'CancelOperation'>> {
    await this.find(context, request).cancel();
    return { status: SUCCESS };
  }

  async close(context: CallContext, request: OnOperation): Promise<Response<'CloseOperation'>> {
    await this.sessions.close(context.caller, this.find(context, request));
    return { status: SUCCESS };
  }

  private find({ caller }: CallContext, { operationHandle }: OnOperation): Operation {
    return this.sessions.operation(caller, operationHandle?.operationId);
  }
}

/** A lost reply held a handle or a page. A client that asked again would otherwise miss rows without an error. */
function cancelOnDisconnect({ signal }: Caller, operation: Operation): void {
  if (signal?.aborted) void operation.cancel();
  else signal?.addEventListener('abort', () => void operation.cancel());
}

function startOf({
  orientation = ORIENTATION.next,
  startRowOffset,
}: Request<'FetchResults'>): number | undefined {
  if (orientation === ORIENTATION.next) return undefined;
  if (orientation === ORIENTATION.first) return 0;
  if (orientation === ORIENTATION.absolute) return startRowOffset ?? 0;
  throw new WeirError('NOT_SUPPORTED', 'A result can be read only forwards');
}

async function statusOf(context: CallContext, operation: Operation): Promise<Response<'GetOperationStatus'>> {
  const { state } = operation;
  const operationState = OPERATION_STATE[state];
  if (state === 'running') return { status: SUCCESS, operationState };
  if (state !== 'finished') {
    const { sqlState, errorMessage, displayMessage } = context.statusOf(operation.error);
    return { status: SUCCESS, operationState, sqlState, errorMessage, displayMessage };
  }
  const { warnings = [], modifiedRows } = await operation.result();
  const status = warnings.length > 0 ? { ...SUCCESS, infoMessages: warnings } : SUCCESS;
  return { status, operationState, hasResultSet: true, numModifiedRows: modifiedRows };
}
