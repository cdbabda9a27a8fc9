import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from './entities.js';
import type { JobProgress, JobState } from '../jobs/job.js';

/** One row, which every change raises. */
@StoredEntity('revision')
export class RevisionEntity {
  @PrimaryColumn('boolean') isOnlyRow!: boolean;
  @Column('bigint') number!: string;
  @Column('uuid') id!: string;
  @Column('timestamptz') changedAt!: Date;
}

/** Earlier states of the rows of tables that keep history. It has no key, but TypeORM needs one. */
@StoredEntity('past_rows')
export class PastRowEntity {
  @PrimaryColumn('text') tableName!: string;
  @PrimaryColumn('timestamptz') validFrom!: Date;
  @PrimaryColumn('timestamptz') validTo!: Date;
  @Column('jsonb') content!: unknown;
}

/** What each revision touched. Only triggers write it. */
@StoredEntity('change_log')
export class ChangeLogEntity {
  @PrimaryColumn('bigint') revision!: string;
  @PrimaryColumn({ type: 'text', collation: 'C' }) part!: string;
  @PrimaryColumn('uuid') id!: string;
}

@StoredEntity('keyring')
export class RootKeyEntity {
  @PrimaryColumn('integer') version!: number;
  @Column('bytea') material!: Buffer;
  @Column('boolean') wrapped!: boolean;
  @Column('boolean') lost!: boolean;
  @Column('timestamptz') createdAt!: Date;
}

@StoredEntity('jobs')
export class JobEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column({ type: 'bigint', insert: false, update: false }) position!: string;
  @Column('text') kind!: string;
  @Column('text') key!: string;
  @Column('uuid', { nullable: true }) objectId!: string | null;
  /** The full name when the job was made. */
  @Column('text', { nullable: true }) objectName!: string | null;
  @Column('uuid', { nullable: true }) principalId!: string | null;
  @Column('text', { nullable: true }) principalName!: string | null;
  @Column('boolean') inQueue!: boolean;
  @Column('text') state!: JobState;
  @Column('json', { nullable: true }) input!: unknown;
  @Column('json', { nullable: true }) progress!: JobProgress | null;
  @Column('json', { nullable: true }) result!: unknown;
  @Column('text', { nullable: true }) errorCode!: string | null;
  @Column('text', { nullable: true }) error!: string | null;
  @Column('integer') attempts!: number;
  @Column('boolean') cancelRequested!: boolean;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) startedAt!: Date | null;
  @Column('timestamptz', { nullable: true }) heartbeatAt!: Date | null;
  @Column('timestamptz', { nullable: true }) finishedAt!: Date | null;
}
