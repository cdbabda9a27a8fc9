import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import type { StoredPolicy } from '#lib/catalog';
import { tagsMaskedBy } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { LineageEdgeEntity } from '../lineage.entities.js';
import { TagPropagation } from '../tags/tag-propagation.js';
import { MaskPropagation } from './mask-propagation.js';

/** Sends tags and masks along lineage whenever an edge, a mask or a table comes. It runs inside a change. */
@Injectable()
export class Propagation {
  constructor(
    private readonly database: Database,
    private readonly tags: TagPropagation,
    private readonly masks: MaskPropagation,
  ) {}

  async spreadFrom(nodeIds: readonly string[]): Promise<void> {
    if (nodeIds.length === 0) return;
    await this.tags.spreadFrom(nodeIds);
    await this.masks.spreadFrom(nodeIds);
  }

  /** Into the nodes and on from them. */
  async spreadThrough(nodeIds: readonly string[]): Promise<void> {
    await this.masks.renewOn(nodeIds);
    const sources = await this.database.distinct(LineageEdgeEntity, 'sourceId', { targetId: Any(nodeIds) });
    await this.spreadFrom([...nodeIds, ...sources]);
  }

  /** After a mask was created, replaced or dropped. */
  async follow(mask: StoredPolicy & { kind: 'COLUMN MASK' }): Promise<void> {
    const { id, on, columnId, sourceId } = mask;
    if (sourceId && columnId) return this.masks.stop(sourceId, on.id, columnId);
    await this.tags.spreadKeys(tagsMaskedBy(mask).map(({ key }) => key));
    await this.masks.renew(id);
  }
}
