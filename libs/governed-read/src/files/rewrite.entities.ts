import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';

@StoredEntity('rewrite_epochs')
export class RewriteEpochEntity {
  @PrimaryColumn('uuid') tableId!: string;
  @Column('integer') epoch!: number;
  @Column('boolean') measured!: boolean;
}

@StoredEntity('rewrite_holders')
export class RewriteHolderEntity {
  @PrimaryColumn('uuid') tableId!: string;
  @PrimaryColumn('integer') epoch!: number;
  @PrimaryColumn('text') host!: string;
  @PrimaryColumn('text') folder!: string;
  @Column('boolean') running!: boolean;
  @Column('timestamptz') seenAt!: Date;
}
