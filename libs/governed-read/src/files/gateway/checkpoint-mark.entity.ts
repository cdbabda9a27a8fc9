import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';

@StoredEntity('gateway_checkpoints')
export class CheckpointMarkEntity {
  @PrimaryColumn('uuid') tableId!: string;
  @PrimaryColumn('uuid') principalId!: string;
  @Column('text') view!: string;
  @Column('double precision') version!: number;
  @Column('double precision') size!: number;
  @Column('double precision', { default: 0 }) followsFrom!: number;
  @Column('double precision', { default: 0 }) followed!: number;
  @Column('double precision', { default: 0 }) fence!: number;
  @Column('boolean', { default: false }) isStale!: boolean;
}
