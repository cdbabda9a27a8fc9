import { Injectable } from '@nestjs/common';
import { Functions } from '#lib/catalog';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { schemaFor } from './views.js';

@Injectable()
export class FunctionStatements {
  constructor(private readonly functions: Functions) {}

  async createFunction(statement: Statement<'createFunction'>, { caller, session }: Request): Promise<void> {
    const name = session.name('FUNCTION', statement.name);
    session.warn(await this.functions.create(caller, { ...statement, name, near: schemaFor(name, session) }));
  }
}
