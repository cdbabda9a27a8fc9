import type { Actor } from './events.js';

/** Weir itself, in a background job. */
export const JOB_ACTOR: Actor = { principalName: 'weir', door: 'job' };
