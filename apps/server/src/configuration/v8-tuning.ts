import { executionAsyncResource } from 'node:async_hooks';
import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';

// While a cache fills, V8 learns that objects made at those places in the code live long, and from then on makes them
// in the old generation. There, the dead ones keep all that they point to alive through minor collections.
setFlagsFromString('--no-allocation-site-pretenuring');

// With two cores, waking a helper thread for a minor collection takes longer than the share of it that the thread does.
if (availableParallelism() <= 2) setFlagsFromString('--no-parallel-scavenge');

/**
 * Holds one of `process.nextTick`'s objects. If a major collection finds none, V8 forgets their shape, and from then
 * on builds each one in its runtime. That is several times slower, and Node makes several for each request.
 */
export const keptTicks: object[] = [];
process.nextTick(() => keptTicks.push(executionAsyncResource()));
