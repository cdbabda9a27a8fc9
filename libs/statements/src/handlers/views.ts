import { Injectable } from '@nestjs/common';
import type { Rows } from '#lib/core';
import { Views, type ViewInfo } from '#lib/lineage';
import type { Name, Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { flag, listing, text, texts } from '../listing.js';

export function viewColumns({ columns }: ViewInfo): Rows {
  return listing(columns, { name: text((row) => row.name), type: text((row) => row.type) });
}

export function viewDetail(view: ViewInfo): Rows {
  return listing([view], {
    sql: text((row) => row.sql),
    columns: texts((row) => row.columns.map(({ name }) => name)),
    readable: flag((row) => row.readable),
  });
}

@Injectable()
export class ViewStatements {
  constructor(private readonly views: Views) {}

  async createView(statement: Statement<'createView'>, { caller, session }: Request): Promise<void> {
    const name = session.name('VIEW', statement.name);
    session.warn(await this.views.create(caller, { ...statement, name, near: schemaFor(name, session) }));
  }

  async alterView(statement: Statement<'alterView'>, { caller, session }: Request): Promise<void> {
    const name = session.name('VIEW', statement.name);
    session.warn(
      await this.views.alter(caller, { name, sql: statement.sql, near: schemaFor(name, session) }),
    );
  }
}

/** Short names in a view's or a function's text are in the session's schema, or else beside it. */
export function schemaFor(view: Name, { context: { catalog, schema } }: Request['session']): Name {
  return catalog !== undefined && schema !== undefined ? [catalog, schema] : view;
}
