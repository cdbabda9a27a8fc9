import { Injectable } from '@nestjs/common';
import { Functions } from '#lib/catalog';
import type { Rows } from '#lib/core';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { listing, text } from '../listing.js';
import { schemaFor } from './views.js';

@Injectable()
export class FunctionStatements {
  constructor(private readonly functions: Functions) {}

  async createFunction(statement: Statement<'createFunction'>, { caller, session }: Request): Promise<void> {
    const name = session.name('FUNCTION', statement.name);
    session.warn(await this.functions.create(caller, { ...statement, name, near: schemaFor(name, session) }));
  }

  async showFunctionImpact(
    { name }: Statement<'showFunctionImpact'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    return listing(await this.functions.usersOf(caller, session.name('FUNCTION', name)), {
      kind: text((row) => row.kind),
      name: text((row) => row.name),
      table: text((row) => row.on),
    });
  }
}
