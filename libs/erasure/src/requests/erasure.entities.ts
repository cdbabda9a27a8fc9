import { Column, PrimaryColumn } from 'typeorm';
import type { Matching } from '#lib/core';
import { StoredEntity } from '#lib/store';
import type { Certificate, ErasureState, UntaggedColumn } from './erasure.js';

@StoredEntity('erasures')
export class ErasureEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column({ type: 'bigint', insert: false, update: false }) seq!: string;
  @Column('text') state!: ErasureState;
  @Column('boolean') dryRun!: boolean;
  @Column('text', { nullable: true }) matching!: Matching | null;
  @Column('text') tag!: string;
  @Column('text', { nullable: true }) tagValue!: string | null;
  @Column('text', { nullable: true }) followTag!: string | null;
  @Column('text', { nullable: true }) followTagValue!: string | null;
  @Column('uuid') scopeId!: string;
  @Column('text') scope!: string;
  @Column('uuid') principalId!: string;
  @Column('text') principal!: string;
  @Column('text', { array: true }) valueHashes!: readonly string[];
  @Column('text', { nullable: true, select: false }) sealedValues?: string | null;
  @Column('integer') blankedCommits!: number;
  @Column('integer') blankedAuditRecords!: number;
  @Column('json') untagged!: readonly UntaggedColumn[];
  @Column('uuid', { array: true, select: false }) reopenedTableIds?: string[];
  /** The job of its latest run. */
  @Column('uuid', { nullable: true }) jobId!: string | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { select: false }) retryAt?: Date;
  @Column('timestamptz', { nullable: true }) finishedAt!: Date | null;
}

@StoredEntity('erasure_certificates')
export class CertificateEntity {
  @PrimaryColumn('uuid') erasureId!: string;
  @PrimaryColumn('uuid') tableId!: string;
  @Column('json') certificate!: Certificate;
}

@StoredEntity('restore_barriers')
export class RestoreBarrierEntity {
  @PrimaryColumn('text') location!: string;
  @PrimaryColumn('text') deltaId!: string;
  @Column('bigint') version!: string;
  @Column('uuid') erasureId!: string;
}
