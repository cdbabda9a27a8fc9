import type { TagPredicate } from '#lib/expr';
import type { Mask, NameBindings, Policy, TagCondition } from '#lib/policy';
import { StoredEntity } from '#lib/store';
import { Column, PrimaryColumn } from 'typeorm';

/** A row filter or a column mask. Expressions are kept as written, so that the stored form is plain SQL. */
@StoredEntity('policies', { history: true })
export class PolicyEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') securableId!: string;
  @Column('text') kind!: Policy['kind'];
  @Column('text') name!: string;
  @Column('boolean') restrictive!: boolean;
  @Column('text', { nullable: true }) columnId!: string | null;
  @Column('text', { nullable: true }) mask!: Mask['kind'] | null;
  @Column('integer', { nullable: true }) maskCount!: number | null;
  @Column('text', { nullable: true }) expression!: string | null;
  @Column('jsonb', { nullable: true }) names!: NameBindings | null;
  @Column('jsonb') withTags!: readonly TagCondition[];
  @Column('jsonb', { name: 'table_condition', nullable: true }) when!: TagPredicate | null;
  @Column('jsonb', { nullable: true }) matchColumns!: TagPredicate | null;
  /** Those in the three clauses above and in the expression. */
  @Column('text', { array: true }) tagKeys!: string[];
  @Column('uuid', { array: true, nullable: true }) toIds!: string[] | null;
  @Column('uuid', { array: true }) exceptIds!: string[];
  @Column('text', { nullable: true }) comment!: string | null;
  @Column('uuid', { nullable: true }) authorId!: string | null;
  /** For a propagated mask, the id of the mask that it follows. */
  @Column('uuid', { nullable: true }) sourceId!: string | null;
  @Column('uuid', { nullable: true }) managedAtId!: string | null;
  @Column('text') createdBy!: string;
  @Column('timestamptz') createdAt!: Date;
}
