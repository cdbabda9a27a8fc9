import { Injectable } from '@nestjs/common';
import { OwnedSources, type Holding } from '#lib/catalog/internal';
import type { Subject } from '#lib/policy';
import { ErasureStore } from './erasure-store.js';
import { ErasureViews } from './erasure-views.js';

/** A new owner's wider privileges would delete rows that nobody has asked them to, so a request never moves. */
const STAYS = 'a pending erasure is not handed on. Finish it with RESUME ERASURE, or cancel it';

/** Lists a principal's pending requests with what it owns, since they stall once it is disabled. */
@Injectable()
export class OwnedErasures {
  constructor(
    private readonly store: ErasureStore,
    private readonly views: ErasureViews,
    sources: OwnedSources,
  ) {
    sources.registered.push({ list: (subject, owner) => this.list(subject, owner.id) });
  }

  private async list(subject: Subject, ownerId: string): Promise<Holding[]> {
    const holdings: Holding[] = [];
    for (const erasure of await this.store.pending()) {
      const { id, scope: name, principalId } = erasure;
      if (principalId !== ownerId) continue;
      if (subject.id !== ownerId && !(await this.views.stewards(subject, erasure))) continue;
      const object = { kind: 'ERASURE', id, name } as const;
      holdings.push({ ...object, audited: object, staysBecause: STAYS });
    }
    return holdings;
  }
}
