import { Column, PrimaryColumn } from 'typeorm';
import type { Name } from '#lib/sql';
import { StoredEntity } from '#lib/store';

@StoredEntity('dropped_tables')
export class DroppedTableEntity {
  @PrimaryColumn('uuid') id!: string;
  /** The full name that it had. */
  @Column('text', { array: true }) name!: Name;
  @Column('uuid') catalogId!: string;
  @Column('uuid') schemaId!: string;
  @Column('uuid') ownerId!: string;
  @Column('text') location!: string;
  /** For a shallow clone, the tables whose files it borrowed. */
  @Column('uuid', { array: true }) sourceIds!: string[];
  @Column('json', { nullable: true, select: false }) kept!: object | null;
  @Column('text') droppedBy!: string;
  @Column('timestamptz') droppedAt!: Date;
  @Column('timestamptz') purgeAfter!: Date;
  /** Why the latest purge left its files. */
  @Column('text', { nullable: true }) keptBecause!: string | null;
  @Column('boolean') purging!: boolean;
}
