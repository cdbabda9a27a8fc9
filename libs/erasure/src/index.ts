export { ErasureModule } from './erasure.module.js';

// For doors: each method takes the caller and checks its access.
export { ERASURE_OUTCOMES, ERASURE_STATES } from './requests/erasure.js';
export type { Erasure, Remnant, ShownCertificate, ShownKey } from './requests/erasure.js';
export { MATCHINGS } from '#lib/core';
export { Erasures } from './requests/erasures.js';
