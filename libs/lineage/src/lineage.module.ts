import { Global, Module } from '@nestjs/common';
import { Adoption } from './datasets/adoption.js';
import { Datasets } from './datasets/datasets.js';
import { EdgeStore } from './edges/edge-store.js';
import { ColumnCopies } from './erasure/column-copies.js';
import { CommitTexts } from './erasure/commit-texts.js';
import { Lineage } from './graph/lineage.js';
import { GraphMoves } from './graph/moves.js';
import { Sights } from './graph/sight.js';
import { StartingPoints } from './graph/starting-points.js';
import { CommitHistory } from './harvest/commit-history.js';
import { HarvestSweeper } from './harvest/harvest-sweeper.js';
import { Harvester } from './harvest/harvester.js';
import { TagPropagation } from './tags/tag-propagation.js';

const FOR_DOORS = [CommitHistory, Lineage];
const FOR_LIBS = [ColumnCopies, CommitTexts, Harvester];
const INTERNAL = [
  Adoption,
  Datasets,
  EdgeStore,
  GraphMoves,
  HarvestSweeper,
  Sights,
  StartingPoints,
  TagPropagation,
];

@Global()
@Module({ providers: [...FOR_DOORS, ...FOR_LIBS, ...INTERNAL], exports: [...FOR_DOORS, ...FOR_LIBS] })
export class LineageModule {}
