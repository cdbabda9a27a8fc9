import { Injectable } from '@nestjs/common';
import { KeyRotation } from '#lib/catalog';
import type { Rows } from '#lib/core';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { count, listing } from '../listing.js';

@Injectable()
export class KeyStatements {
  constructor(private readonly rotation: KeyRotation) {}

  async rotateKeys({ catalog }: Statement<'rotateKeys'>, { caller }: Request): Promise<Rows> {
    return listing([await this.rotation.rotate(caller, catalog)], {
      key_version: count((row) => row.version),
      secrets_encrypted: count((row) => row.secrets),
    });
  }
}
