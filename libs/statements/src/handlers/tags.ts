import { Injectable } from '@nestjs/common';
import { TagDefinitions, Tags } from '#lib/catalog';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';

@Injectable()
export class TagStatements {
  constructor(
    private readonly definitions: TagDefinitions,
    private readonly tags: Tags,
  ) {}

  createTag(statement: Statement<'createTag'>, { caller }: Request): Promise<void> {
    return this.definitions.create(caller, statement);
  }

  setTagValues({ name, allowedValues }: Statement<'setTagValues'>, { caller }: Request): Promise<void> {
    return this.definitions.setAllowedValues(caller, name, allowedValues);
  }

  setTagPropagation(
    { name, propagates }: Statement<'setTagPropagation'>,
    { caller }: Request,
  ): Promise<void> {
    return this.definitions.setPropagates(caller, name, propagates);
  }

  async changeTags(statement: Statement<'changeTags'>, { caller, session }: Request): Promise<void> {
    session.warn(await this.tags.change(caller, { ...statement, target: session.target(statement.target) }));
  }
}
