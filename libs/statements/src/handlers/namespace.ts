import { Injectable } from '@nestjs/common';
import { Browser, Namespace, TableDescriptions } from '#lib/catalog';
import { hasCode } from '#lib/errors';
import type { Statement } from '#lib/sql';
import { SystemBrowser } from '#lib/system-tables';
import type { Request } from '../handler.js';

@Injectable()
export class NamespaceStatements {
  constructor(
    private readonly namespace: Namespace,
    private readonly browser: Browser,
    private readonly system: SystemBrowser,
    private readonly tables: TableDescriptions,
  ) {}

  async use(statement: Statement<'use'>, { caller, session }: Request): Promise<void> {
    const target = session.target(statement.target);
    if (!(await this.system.isContainer(caller, target))) await this.browser.get(caller, target);
    const [catalog, schema] = target.name.map((part) => part.toLowerCase());
    session.context = { catalog, schema };
  }

  createCatalog(statement: Statement<'createCatalog'>, { caller }: Request): Promise<void> {
    return this.namespace.create(caller, 'CATALOG', statement);
  }

  createSchema(statement: Statement<'createSchema'>, { caller, session }: Request): Promise<void> {
    return this.namespace.create(caller, 'SCHEMA', {
      ...statement,
      name: session.name('SCHEMA', statement.name),
    });
  }

  async drop({ target, ifExists, cascade }: Statement<'drop'>, { caller, session }: Request): Promise<void> {
    try {
      await this.namespace.drop(caller, session.target(target), { cascade });
    } catch (error) {
      if (!ifExists || !hasCode(error, 'NOT_FOUND')) throw error;
    }
  }

  async rename({ target, to }: Statement<'rename'>, { caller, session }: Request): Promise<void> {
    await this.namespace.rename(caller, session.target(target), to);
  }

  setOwner({ target, owner }: Statement<'setOwner'>, { caller, session }: Request): Promise<void> {
    return this.namespace.setOwner(caller, session.target(target), owner);
  }

  comment({ target, column, comment }: Statement<'comment'>, { caller, session }: Request): Promise<void> {
    return column
      ? this.tables.setColumnComment(caller, session.table(target.name), column, comment)
      : this.namespace.setComment(caller, session.target(target), comment);
  }
}
