import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';

/** Where a table's log stood. */
export interface SourceVersion {
  readonly deltaId: string;
  readonly version: number;
}

@StoredEntity('view_versions')
export class ViewVersionEntity {
  @PrimaryColumn('uuid') viewId!: string;
  @PrimaryColumn('integer') version!: number;
  /** A digest of the view's text, those of the views under it, and the tables that they name. */
  @Column('text') definition!: string;
  /** By the tables' numbers. */
  @Column('json') sources!: readonly SourceVersion[];
  @Column('timestamptz') createdAt!: Date;
  /** When it was last given out as the latest, to the minute. */
  @Column('timestamptz') servedAt!: Date;
}

@StoredEntity('view_checksums')
export class ViewChecksumEntity {
  @PrimaryColumn('uuid') viewId!: string;
  @PrimaryColumn('integer') version!: number;
  @PrimaryColumn('text') name!: string;
  /** Keyed, so it says nothing of the rows. */
  @Column('text') checksum!: string;
  @Column('timestamptz') usedAt!: Date;
}
