import { Column, PrimaryColumn } from 'typeorm';
import type { FunctionDefinition } from '#lib/policy';
import { StoredEntity } from '#lib/store';

@StoredEntity('functions', { history: true })
export class FunctionEntity implements FunctionDefinition {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') name!: string;
  @Column('jsonb') parameters!: FunctionDefinition['parameters'];
  @Column('text', { nullable: true }) returns!: string | null;
  @Column('text') body!: string;
  @Column('text') resultType!: string;
  @Column('jsonb') calls!: FunctionDefinition['calls'];
  @Column('jsonb') groups!: FunctionDefinition['groups'];
  @Column('jsonb', { nullable: true }) mapping!: FunctionDefinition['mapping'];
}
