import { Alterations } from './alterations.js';
import { Clones } from './clones.js';
import { FileKeys } from './file-keys.js';
import { Inserts } from './inserts.js';
import { LooseFiles } from './loose-files.js';
import { Merges } from './merges.js';
import { RowChanges } from './row-changes.js';
import { Sources } from './sources.js';
import { Subqueries } from './subqueries.js';
import { TableCreator } from './table-creator.js';
import { Upkeep } from './upkeep.js';
import { WriteAdmission } from './write-admission.js';
import { WriteHooks } from './write-hooks.js';
import { WritePath } from './write-path.js';

export const WRITERS = [
  Alterations,
  Clones,
  Inserts,
  LooseFiles,
  Merges,
  RowChanges,
  TableCreator,
  Upkeep,
  WriteAdmission,
  WriteHooks,
  WritePath,
];
export const WRITERS_PARTS = [FileKeys, Sources, Subqueries];
