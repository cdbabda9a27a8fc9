import { Injectable } from '@nestjs/common';
import { Ownership, type Owned } from '#lib/catalog';
import type { Rows } from '#lib/core';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { listing, text } from '../listing.js';
import type { Session } from '../session.js';

function rowsOfOwned({ objects, warnings }: Owned, session: Session): Rows {
  session.warn(warnings);
  return listing(objects, {
    kind: text((row) => row.kind),
    name: text((row) => row.name),
    id: text((row) => row.id),
  });
}

@Injectable()
export class OwnershipStatements {
  constructor(private readonly ownership: Ownership) {}

  async showOwned({ owner }: Statement<'showOwned'>, { caller, session }: Request): Promise<Rows> {
    return rowsOfOwned(await this.ownership.list(caller, owner), session);
  }

  async reassignOwned(
    { owner, to }: Statement<'reassignOwned'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    return rowsOfOwned(await this.ownership.reassign(caller, owner, to), session);
  }
}
