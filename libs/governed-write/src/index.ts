export { GovernedWriteModule } from './governed-write.module.js';

export { upkeepKeyOf } from './file-keys.js';
export { LooseFiles } from './sources/loose-files.js';
export type { ColumnUse } from './sources/provenance.js';
export { Alterations } from './statements/alterations.js';
export { Clones } from './statements/clones.js';
export { Inserts } from './statements/inserts.js';
export { Merges } from './statements/merges.js';
export { RowChanges } from './statements/row-changes.js';
export { TableCreator, type TableDefinition } from './statements/table-creator.js';
export { Upkeep } from './statements/upkeep.js';
export type { WriteTarget } from './write-admission.js';
export type { IncomingData, WriteAttempt, WriteHook } from './write-hooks.js';
export type { WriteRequest } from './write-request.js';
