import { ArgsType, Field, InputType, ObjectType, registerEnumType } from '@nestjs/graphql';
import { parseName, type Name, type OnExisting, type SecurableKind, type Target } from '#lib/sql';

export const SecurableKinds = {
  METASTORE: 'METASTORE',
  CATALOG: 'CATALOG',
  SCHEMA: 'SCHEMA',
  TABLE: 'TABLE',
  VIEW: 'VIEW',
  VOLUME: 'VOLUME',
  FUNCTION: 'FUNCTION',
  STORAGE_CREDENTIAL: 'STORAGE CREDENTIAL',
  EXTERNAL_LOCATION: 'EXTERNAL LOCATION',
  TAG: 'TAG',
  SHARE: 'SHARE',
} as const satisfies Record<string, SecurableKind>;
registerEnumType(SecurableKinds, { name: 'SecurableKind' });

export const FULL_NAME = { description: 'The full name as in SQL: dotted, with backticks around odd parts.' };
export const COLUMN_PATH = {
  nullable: true,
  description: 'A column of the table, or a dotted path to a nested field.',
};

@InputType({ description: 'Names a securable.' })
export class SecurableInput {
  @Field(() => SecurableKinds) kind!: SecurableKind;

  @Field(() => String, { nullable: true, description: 'The full name. The metastore has none.' })
  name?: string;
}

@ObjectType({ description: 'The kind and name of a securable.' })
export class SecurableRef {
  @Field(() => SecurableKinds) kind!: SecurableKind;
  @Field(() => String, FULL_NAME) fullName!: string;
}

@ArgsType()
export class CreateArgs {
  @Field(() => String, FULL_NAME) name!: string;
  @Field(() => String, { nullable: true }) comment?: string;
  @Field(() => Boolean, { defaultValue: false }) ifNotExists?: boolean;
}

@ArgsType()
export class CreateContainerArgs extends CreateArgs {
  @Field(() => String, { nullable: true, description: 'Where its managed tables will lie.' })
  managedLocation?: string;
}

export function targetOf({ kind, name }: SecurableInput): Target {
  return { kind, name: name ? parseName(name) : [] };
}

/** The target that finds a securable again. */
export function targetFor({ kind, fullName }: SecurableRef): Target {
  return targetOf({ kind, name: kind === 'METASTORE' ? undefined : fullName });
}

export function creationOf({ name, comment, ifNotExists }: CreateArgs): {
  name: Name;
  comment: string | undefined;
  onExisting: OnExisting;
} {
  return { name: parseName(name), comment, onExisting: ifNotExists ? 'keep' : 'fail' };
}
