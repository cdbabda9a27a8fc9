import type { Field } from '#lib/expr';
import { StoredEntity } from '#lib/store';
import { Column, PrimaryColumn } from 'typeorm';

/** A copy of what a table's log says, stamped with the version that it was taken from. */
@StoredEntity('delta_tables', { history: true })
export class DeltaTableEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') deltaId!: string;
  @Column('bigint') version!: string;
  @Column('boolean') columnMapping!: boolean;
  @Column('json') fields!: readonly Field[];
  @Column('text', { array: true }) partitionColumns!: string[];
  @Column('json') properties!: [string, string][];
  @Column('text') metadataDigest!: string;
  /** The registered tables whose files this one may borrow. Not from the log, whose word is not trusted. */
  @Column('uuid', { array: true }) sourceIds!: string[];
}

/** Every column that a table has been seen to have. Tags and masks hold on to these. */
@StoredEntity('table_columns', { history: true })
export class TableColumnEntity {
  @PrimaryColumn('uuid') tableId!: string;
  @PrimaryColumn('text') columnId!: string;
  @Column('text', { array: true }) path!: string[];
  @Column('text') name!: string;
  /** A steward's comment, which stands in place of the log's. */
  @Column('text', { nullable: true }) comment!: string | null;
  @Column('text', { nullable: true }) logComment!: string | null;
  @Column('boolean') dropped!: boolean;
  /** How many unfinished or unseen commits add it. Null once it has been seen in the log. */
  @Column('integer', { nullable: true }) expectedBy!: number | null;
  /** Set by REBIND COLUMN. A successor has none itself. */
  @Column('text', { nullable: true }) successorId!: string | null;
  @Column('text') firstDeltaId!: string;
  @Column('bigint') firstVersion!: string;
}
