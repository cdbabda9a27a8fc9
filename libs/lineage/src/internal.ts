// For other libraries. No door may import these: they check no access, or leave the check to their user.
export { ColumnCopies } from './erasure/column-copies.js';
export { CommitTexts } from './erasure/commit-texts.js';
export { Harvester } from './harvest/harvester.js';
export { HarvestEntity } from './lineage.entities.js';
