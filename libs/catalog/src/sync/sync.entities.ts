import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';
import type { SyncCounts, SyncStatus } from './sync-outcome.js';

export interface LastRun {
  readonly jobId: string;
  /** In ISO form. */
  readonly endedAt: string;
  readonly counts: SyncCounts;
  readonly errorCode: string | null;
  readonly error: string | null;
}

@StoredEntity('sync_schedules')
export class SyncScheduleEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') catalogId!: string;
  @Column('text') location!: string;
  @Column('boolean') dryRun!: boolean;
  @Column('integer') everyMinutes!: number;
  @Column('uuid') authorId!: string;
  /** For when the author has been dropped. */
  @Column('text') authorName!: string;
  @Column('timestamptz') nextRunAt!: Date;
  @Column('json', { nullable: true }) lastRun!: LastRun | null;
}

/** One row of a job's report. */
@StoredEntity('sync_entries')
export class SyncEntryEntity {
  @PrimaryColumn({ type: 'bigint', insert: false, update: false }) position!: string;
  @Column('uuid') jobId!: string;
  @Column('uuid') catalogId!: string;
  @Column('uuid') principalId!: string;
  @Column('timestamptz') time!: Date;
  @Column('text', { nullable: true }) tableName!: string | null;
  @Column('text') status!: SyncStatus;
  @Column('text', { nullable: true }) location!: string | null;
  @Column('text', { nullable: true }) message!: string | null;
}

@StoredEntity('dropped_locations')
export class DroppedLocationEntity {
  @PrimaryColumn({ type: 'text', collation: 'C' }) location!: string;
  @PrimaryColumn('uuid') catalogId!: string;
  @Column('timestamptz') droppedAt!: Date;
}
