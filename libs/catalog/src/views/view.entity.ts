import { Column, PrimaryColumn } from 'typeorm';
import type { Field } from '#lib/expr';
import type { FunctionBindings } from '#lib/policy';
import type { ViewSource } from '#lib/query';
import { StoredEntity } from '#lib/store';

@StoredEntity('views', { history: true })
export class ViewEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') sql!: string;
  /** Their type is `void` where only an engine can tell it. */
  @Column('json') fields!: readonly Field[];
  /** One for each of `mentionsIn(query)`. Null where only an engine can run it. */
  @Column('json', { nullable: true }) sources!: readonly ViewSource[] | null;
  /** With `sources`: what the query calls each of `fields`. */
  @Column('json', { nullable: true }) selected!: readonly string[] | null;
  @Column('jsonb', { nullable: true }) functions!: FunctionBindings | null;
}
