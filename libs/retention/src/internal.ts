// For other libraries. No door may import these: they check no access, or leave the check to their user.
export { Mender } from './enforcing/mender.js';
export { ScheduledRuns } from './enforcing/scheduled-runs.js';
export { Protections } from './protection/protections.js';
export { CloneNeeds } from './removal/clone-needs.js';
export { Remover } from './removal/remover.js';
export { WriteWatch } from './removal/write-watch.js';
