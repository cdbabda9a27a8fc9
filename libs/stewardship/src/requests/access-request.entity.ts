import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';

@StoredEntity('access_requests')
export class AccessRequestEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') securableId!: string;
  @Column('uuid') requesterId!: string;
  @Column('text', { array: true }) privileges!: string[];
  @Column('text') reason!: string;
  @Column('text') state!: 'PENDING' | 'APPROVED' | 'DECLINED' | 'WITHDRAWN' | 'REVOKED';
  @Column('timestamptz') createdAt!: Date;
  @Column('text', { nullable: true }) decidedBy!: string | null;
  @Column('timestamptz', { nullable: true }) decidedAt!: Date | null;
  @Column('text', { nullable: true }) note!: string | null;
  @Column('timestamptz', { nullable: true }) until!: Date | null;
}
