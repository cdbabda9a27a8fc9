import { StoredEntity } from '#lib/store';
import { Column, PrimaryColumn } from 'typeorm';

@StoredEntity('storage_credentials')
export class StorageCredentialEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('text', { nullable: true }) endpoint!: string | null;
  @Column('text', { nullable: true }) region!: string | null;
  @Column('text', { nullable: true }) roleArn!: string | null;
  @Column('boolean', { nullable: true }) pathStyle!: boolean | null;
  /** The access keys as JSON, encrypted by the keyring. */
  @Column('text', { nullable: true }) sealedKeys!: string | null;
}

@StoredEntity('external_locations')
export class ExternalLocationEntity {
  @PrimaryColumn('uuid') id!: string;
  /** Null for a local folder. */
  @Column('uuid', { nullable: true }) credentialId!: string | null;
}
