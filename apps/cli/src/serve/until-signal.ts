import { tell } from '../output/messages.js';

/** A terminal and npm each pass on one Ctrl-C, so a signal this soon after the first is the same request. */
const ECHO_MS = 1000;

/** Starts something, and closes it on SIGINT or SIGTERM. A second signal ends the process at once. */
export async function serveUntilSignal(start: () => Promise<{ close(): Promise<void> }>): Promise<void> {
  const signalled = new Promise<void>((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= performance.now();
      resolve();
      if (performance.now() - firstAt < ECHO_MS) return;
      tell('weir: Stopped without waiting for requests to finish.');
      process.exit(1);
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
  const running = await start();
  await signalled;
  await running.close();
}
