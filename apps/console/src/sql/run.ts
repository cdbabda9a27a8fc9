import { cache } from '../api/cache';
import { ApiError, post } from '../api/client';
import { assertAccepted } from '../api/http';
import { session } from '../session/session';
import { createStore } from '../ui/store';
import { ResultReader, type Context, type Result } from './result';

export type Run =
  | { readonly state: 'idle' | 'running' | 'cancelled' }
  | { readonly state: 'done'; readonly result: Result; readonly seconds: number }
  | { readonly state: 'failed'; readonly error: Error };

// Outside the page, so that a look at another page neither stops a statement nor loses its result.
export const latestRun = createStore<Run>({ state: 'idle' });
export const context = createStore<Context>({});
let running: AbortController | undefined;

session.subscribe(() => {
  cancel();
  latestRun.set({ state: 'idle' });
  context.set({});
});

export async function run(sql: string): Promise<Run | undefined> {
  if (running || sql.trim() === '') return undefined;
  const { signal } = (running = new AbortController());
  latestRun.set({ state: 'running' });
  const started = performance.now();
  const outcome = await resultOf(sql, signal).then(
    (result): Run => ({ state: 'done', result, seconds: (performance.now() - started) / 1000 }),
    (error: Error): Run => ({ state: 'failed', error }),
  );
  // Also after a failure, since the statements before it stay done.
  void cache.invalidateQueries();
  if (signal.aborted) return undefined;
  running = undefined;
  if (outcome.state === 'done') context.set(outcome.result.context);
  latestRun.set(outcome);
  return outcome;
}

/** The server stops a statement when its client disconnects. */
export function cancel(): void {
  if (!running) return;
  running.abort();
  running = undefined;
  latestRun.set({ state: 'cancelled' });
}

async function resultOf(sql: string, signal: AbortSignal): Promise<Result> {
  const response = await post('/api/sql', { sql, ...context.get() }, signal);
  await assertAccepted(response);
  const reader = new ResultReader();
  try {
    const text = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let part = await text?.read(); part && !part.done; part = await text?.read()) {
      reader.add(part.value);
      if (reader.isFull) await text?.cancel();
    }
    return reader.result();
  } catch {
    throw new ApiError({
      code: 'UNREACHABLE',
      message:
        'The result broke off: the statement failed or was cancelled after its first rows, or the connection was lost.',
    });
  }
}
