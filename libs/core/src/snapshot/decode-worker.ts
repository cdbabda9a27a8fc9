import { parentPort } from 'node:worker_threads';
import { type ErrorCode, WeirError } from '#lib/errors';
import { buffersOf } from './columns/file-batch.js';
import { decode, type DecodeJob } from './decode.js';
import type { LogChanges } from './log-changes.js';

export type DecodeReply = { changes: LogChanges } | { code: ErrorCode; problem: string };

parentPort?.on('message', (job: DecodeJob) => {
  try {
    const changes = decode(job);
    const buffers = new Set([...changes.adds, ...changes.removes].flatMap(buffersOf));
    parentPort?.postMessage({ changes } satisfies DecodeReply, [...buffers]);
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    parentPort?.postMessage({ code: error.code, problem: error.problem } satisfies DecodeReply);
  }
});
