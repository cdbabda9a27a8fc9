import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';

/** A query that has run for more than a moment. Its replica keeps `seenAt` fresh, and deletes the row at the end. */
@StoredEntity('running_queries')
export class RunningQueryEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') principalId!: string;
  @Column('text') principalName!: string;
  @Column('text') door!: string;
  @Column('text') host!: string;
  @Column('text', { nullable: true }) statement!: string | null;
  @Column('timestamptz') startedAt!: Date;
  @Column('timestamptz') seenAt!: Date;
  @Column('text', { nullable: true }) cancelledBy!: string | null;
}
