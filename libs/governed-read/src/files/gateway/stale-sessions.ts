import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { hasCode } from '#lib/errors';
import type { ServedTable } from '../served-table.js';
import { CheckpointMarks } from './checkpoint-marks.js';
import type { Reading } from './virtual-commits.js';

const OPENING_MS = 5000;

const readerOf = ({ caller, servable }: Reading): string => `${caller.tokenId} ${servable.securable.id}`;

/**
 * Spark keeps its snapshot while the log's version stays, and with it the names of an old policy. So its listing
 * gets a detour: a checkpoint of one version more, which ends once it is read. Spark lists the log twice for a
 * query, and the second time loads the latest version anew. No query can use the detour itself.
 */
@Injectable()
export class StaleSessions {
  /** Who has just asked for the hint, under this view, holds no snapshot and may refuse the detour. */
  private readonly opening = new LRUCache<string, string>({ max: 10_000, ttl: OPENING_MS });

  constructor(private readonly marks: CheckpointMarks) {}

  noteOpening(reading: Reading, top: ServedTable): void {
    this.opening.set(readerOf(reading), top.view);
  }

  async needsDetour(reading: Reading, top: ServedTable, isStale: boolean): Promise<boolean> {
    const isOpening = this.opening.get(readerOf(reading)) === top.view;
    this.opening.delete(readerOf(reading));
    if (!isStale) return false;
    if (isOpening) await this.endDetour(reading);
    return !isOpening;
  }

  endDetour({ servable }: Reading): Promise<void> {
    return this.marks.endStale(servable);
  }

  /** A refused name shows that some session has missed the detour. */
  async noteFailure({ root, servable }: Reading, error: unknown): Promise<void> {
    if (root.version === undefined && hasCode(error, 'PERMISSION_DENIED'))
      await this.marks.setStale(servable);
  }
}
