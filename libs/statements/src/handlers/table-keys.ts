import { Injectable } from '@nestjs/common';
import { TableKeys, tableNamed } from '#lib/catalog';
import { LogMirror } from '#lib/catalog/internal';
import type { Rows } from '#lib/core';
import { WeirError } from '#lib/errors';
import { formatName, type Statement, withFullParent } from '#lib/sql';
import type { Request } from '../handler.js';
import { WritingStatements } from './writing.js';

@Injectable()
export class TableKeyStatements {
  constructor(
    private readonly keys: TableKeys,
    private readonly mirror: LogMirror,
    private readonly writing: WritingStatements,
  ) {}

  async addKey({ table, key }: Statement<'addKey'>, { caller, session }: Request): Promise<void> {
    const name = session.table(table);
    await this.mirror.refreshIfReadable(caller, 'ALTER TABLE', tableNamed(name));
    await this.keys.add(caller, name, [withFullParent(key, (parent) => session.table(parent))]);
  }

  async dropConstraint(statement: Statement<'dropConstraint'>, request: Request): Promise<Rows | void> {
    const { constraint, ifExists, cascade } = statement;
    const table = request.session.table(statement.table);
    if (await this.keys.drop(request.caller, table, constraint, { cascade })) return;
    if (constraint !== 'PRIMARY KEY' && 'name' in constraint) {
      const changes = [{ kind: 'dropConstraint', name: constraint.name, ifExists }] as const;
      return this.writing.alterTable({ ...statement, kind: 'alterTable', changes }, request);
    }
    if (ifExists) return;
    const what = constraint === 'PRIMARY KEY' ? 'primary key' : 'foreign key on these columns';
    throw new WeirError('NOT_FOUND', `${formatName(table)} has no ${what}`);
  }
}
