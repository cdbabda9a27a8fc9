import { parentPort } from 'node:worker_threads';
import { type ErrorCode, WeirError } from '#lib/errors';
import { buffersOf, statisticsBuffersOf } from './columns/file-batch.js';
import { DECODE, type Decoded, type DecodeTask, type LogFile } from './decode.js';

export interface DecodeRequest {
  readonly task: DecodeTask;
  readonly files: readonly LogFile[];
  readonly tableUrl: string;
}

export type DecodeReply = { result: Decoded<DecodeTask> } | { code: ErrorCode; problem: string };

parentPort?.on('message', ({ task, files, tableUrl }: DecodeRequest) => {
  try {
    const result = DECODE[task](files, tableUrl);
    const buffers = Array.isArray(result)
      ? result.flatMap(statisticsBuffersOf)
      : [...result.adds, ...result.removes, ...result.passing].flatMap(buffersOf);
    parentPort?.postMessage({ result } satisfies DecodeReply, [...new Set(buffers)]);
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    parentPort?.postMessage({ code: error.code, problem: error.problem } satisfies DecodeReply);
  }
});
