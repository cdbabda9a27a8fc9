import { Injectable } from '@nestjs/common';
import { ColumnRebinding, TagDefinitions, Tags } from '#lib/catalog';
import { hasCode, WeirError } from '#lib/errors';
import { Views } from '#lib/lineage';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';

@Injectable()
export class TagStatements {
  constructor(
    private readonly definitions: TagDefinitions,
    private readonly tags: Tags,
    private readonly rebinding: ColumnRebinding,
    private readonly views: Views,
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

  async rebindColumn(statement: Statement<'rebindColumn'>, { caller, session }: Request): Promise<void> {
    session.warn(
      await this.rebinding.rebind(caller, { ...statement, table: session.table(statement.table) }),
    );
  }

  async changeTags(statement: Statement<'changeTags'>, { caller, session }: Request): Promise<void> {
    const target = session.target(statement.target);
    try {
      session.warn(await this.tags.change(caller, { ...statement, target }));
    } catch (error) {
      const isOfView =
        statement.column && hasCode(error, 'NOT_FOUND') && (await this.views.find(caller, target.name));
      if (!isOfView) throw error;
      throw new WeirError('NOT_SUPPORTED', "A view's columns take no tags", {
        suggestion: "Tag the table's column: its masks hold in every view that reads it.",
      });
    }
  }
}
