import { Injectable } from '@nestjs/common';
import type { Rows } from '#lib/core';
import { QueryBoard } from '#lib/governed-read';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { listing, text, time } from '../listing.js';

@Injectable()
export class RunningQueryStatements {
  constructor(private readonly board: QueryBoard) {}

  async showQueries(_: Statement<'showQueries'>, { caller }: Request): Promise<Rows> {
    return listing(await this.board.list(caller), {
      query_id: text((row) => row.id),
      principal: text((row) => row.principalName),
      door: text((row) => row.door),
      host: text((row) => row.host),
      state: text((row) => (row.cancelledBy === null ? 'RUNNING' : 'CANCELLING')),
      started_at: time((row) => row.startedAt),
      statement: text((row) => row.statement),
    });
  }

  cancelQuery({ id }: Statement<'cancelQuery'>, { caller }: Request): Promise<void> {
    return this.board.cancel(caller, id);
  }
}
