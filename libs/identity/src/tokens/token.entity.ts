import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';

@StoredEntity('tokens')
export class TokenEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') principalId!: string;
  /** Null for an access key, which has the next two instead. */
  @Column('text', { nullable: true }) hash!: string | null;
  @Column('text', { nullable: true }) accessKeyId!: string | null;
  @Column('text', { nullable: true }) sealedSecret!: string | null;
  /** The token that a user made this one with. Revoking that one revokes this one too. */
  @Column('uuid', { nullable: true }) parentId!: string | null;
  @Column('text', { nullable: true }) comment!: string | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) expiresAt!: Date | null;
  @Column('timestamptz', { nullable: true }) revokedAt!: Date | null;
}
