import { Column, PrimaryColumn } from 'typeorm';
import { StoredEntity } from '#lib/store';

/** Without a parent, it is the table's primary key. */
@StoredEntity('table_keys')
export class TableKeyEntity {
  @PrimaryColumn('uuid') tableId!: string;
  @PrimaryColumn('text') name!: string;
  @Column('text', { array: true }) columnIds!: string[];
  @Column('text', { array: true }) timeseriesIds!: string[];
  @Column('boolean') rely!: boolean;
  @Column('uuid', { nullable: true }) parentId!: string | null;
  @Column('text', { array: true }) parentColumnIds!: string[];
}

export function sameColumns(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((id) => b.includes(id));
}
