import { DefaultNamingStrategy, Entity } from 'typeorm';

type EntityClass = new () => object;

const registered = new Set<EntityClass>();

/** TypeORM's `@Entity`, which also makes the class known to the store, so that the store imports no other lib. */
export function StoredEntity(tableName: string): (entity: EntityClass) => void {
  return (entity) => {
    Entity(tableName)(entity);
    registered.add(entity);
  };
}

export function storedEntities(): EntityClass[] {
  return [...registered];
}

export class SnakeCaseNaming extends DefaultNamingStrategy {
  override columnName(property: string, customName: string | undefined, prefixes: string[]): string {
    const name = [...prefixes, customName ?? property].join('_');
    return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  }
}
