import { Global, Module } from '@nestjs/common';
import { Floors } from './protection/floors.js';
import { ProtectionGuards } from './protection/guards.js';
import { LegalHolds } from './protection/legal-holds.js';
import { Protections } from './protection/protections.js';
import { CloneNeeds } from './removal/clone-needs.js';
import { Remover } from './removal/remover.js';

const EXPORTED = [CloneNeeds, Floors, LegalHolds, Protections, Remover];
const INTERNAL = [ProtectionGuards];

@Global()
@Module({ providers: [...EXPORTED, ...INTERNAL], exports: EXPORTED })
export class RetentionModule {}
