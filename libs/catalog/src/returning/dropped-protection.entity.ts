import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';
import type { Protection } from './protection.js';

@StoredEntity('dropped_protections')
export class DroppedProtectionEntity {
  @PrimaryColumn('uuid') tableId!: string;
  /** Null once another table lies there. */
  @Column('text', { nullable: true }) location!: string | null;
  @Column('text') deltaId!: string;
  @Column('timestamptz') droppedAt!: Date;
  @Column('json') protection!: Protection;
}
