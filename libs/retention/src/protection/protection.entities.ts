import { Column, PrimaryColumn } from 'typeorm';
import type { TagCondition } from '#lib/policy';
import { StoredEntity } from '#lib/store';

/** The columns that holds and floors share. */
abstract class AttachmentEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') securableId!: string;
  @Column('text') name!: string;
  @Column('text', { nullable: true }) comment!: string | null;
  @Column('text') createdBy!: string;
  @Column('timestamptz') createdAt!: Date;
}

@StoredEntity('legal_holds')
export class LegalHoldEntity extends AttachmentEntity {}

@StoredEntity('retention_floors')
export class RetentionFloorEntity extends AttachmentEntity {
  /** As it was written. */
  @Column('text') keep!: string;
  @Column('float8') millis!: number;
  @Column('jsonb') withTags!: readonly TagCondition[];
}

/** A floor that a managed table was dropped under. */
@StoredEntity('floored_drops')
export class FlooredDropEntity {
  @PrimaryColumn('uuid') tableId!: string;
  @PrimaryColumn('uuid') floorId!: string;
  @Column('float8') millis!: number;
}

/** A dropped external table whose files a clone still borrows. */
@StoredEntity('former_sources')
export class FormerSourceEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') location!: string;
}
