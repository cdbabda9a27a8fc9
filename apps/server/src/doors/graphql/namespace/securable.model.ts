import { Field, ID, InterfaceType, ObjectType } from '@nestjs/graphql';
import type { SecurableInfo } from '#lib/catalog';
import type { SecurableKind } from '#lib/sql';
import { connectionOf } from '../conventions/paging.js';
import { payloadOf } from '../conventions/payload.js';
import { DateTimeScalar } from '../conventions/scalars.js';
import { AppliedTag } from '../tags/tag.model.js';
import { FULL_NAME, SecurableKinds } from './target.js';

const TYPE_NAMES: Record<SecurableKind, string> = {
  METASTORE: 'Metastore',
  CATALOG: 'Catalog',
  SCHEMA: 'Schema',
  TABLE: 'Table',
  VIEW: 'View',
  VOLUME: 'Volume',
  FUNCTION: 'Function',
  'STORAGE CREDENTIAL': 'StorageCredential',
  'EXTERNAL LOCATION': 'ExternalLocation',
  TAG: 'Tag',
  SHARE: 'Share',
};

@InterfaceType({
  description: 'Anything that has an owner and on which privileges are granted.',
  resolveType: ({ kind }: SecurableInfo) => TYPE_NAMES[kind],
})
export abstract class Securable implements SecurableInfo {
  @Field(() => ID, { description: 'Stays the same through renames.' }) id!: string;
  @Field(() => SecurableKinds) kind!: SecurableKind;
  @Field(() => String, { description: 'The last part of the full name.' }) name!: string;
  @Field(() => String, FULL_NAME) fullName!: string;
  @Field(() => String) owner!: string;
  @Field(() => String, { nullable: true }) comment!: string | null;
  @Field(() => [AppliedTag], { description: 'Its own and those that it inherits.' }) tags!: AppliedTag[];

  @Field(() => [String], { description: 'Those that the caller holds on it, such as SELECT.' })
  privileges!: SecurableInfo['privileges'];

  @Field(() => String) createdBy!: string;
  @Field(() => DateTimeScalar) createdAt!: Date;
  @Field(() => DateTimeScalar) updatedAt!: Date;
}

@ObjectType({ implements: Securable, description: 'The root, above all catalogs.' })
export class Metastore extends Securable {}

@ObjectType({ implements: Securable })
export class Catalog extends Securable {}

@ObjectType({ implements: Securable })
export class Schema extends Securable {}

@ObjectType({ implements: Securable, description: 'A Delta table.' })
export class Table extends Securable {}

@ObjectType({ implements: Securable, description: 'A stored query.' })
export class View extends Securable {}

@ObjectType({ implements: Securable, description: 'A folder of files.' })
export class Volume extends Securable {}

@ObjectType('Function', { implements: Securable, description: 'A SQL expression with parameters.' })
export class SqlFunction extends Securable {}

@ObjectType({
  implements: Securable,
  description: 'Keys to an object store. Its secrets are never returned.',
})
export class StorageCredential extends Securable {}

@ObjectType({
  implements: Securable,
  description: 'A prefix in storage under which tables and volumes may lie.',
})
export class ExternalLocation extends Securable {}

@ObjectType({ implements: Securable, description: "A tag's key, with the values that it allows." })
export class Tag extends Securable {}

@ObjectType({ implements: Securable, description: 'Tables that recipients read through Delta Sharing.' })
export class Share extends Securable {}

export const CatalogConnection = connectionOf(Catalog, 'Catalog');
export const SchemaConnection = connectionOf(Schema, 'Schema');
export const TableConnection = connectionOf(Table, 'Table');
export const VolumeConnection = connectionOf(Volume, 'Volume');
export const SecurablePayload = payloadOf(Securable, 'Securable');
