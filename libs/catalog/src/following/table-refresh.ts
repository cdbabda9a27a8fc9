import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Target } from '#lib/sql';
import { Authorizer } from '../access/authorizer.js';
import { withRedactedPaths } from '../tables/redaction.js';
import { TableStore } from '../tables/table-store.js';
import { LogFollower } from './log-follower.js';

const ACTION = 'REFRESH TABLE';

/** Reads the new commits of a table that the caller may see. */
@Injectable()
export class TableRefresh {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly follower: LogFollower,
  ) {}

  /** Resolves to the latest version, once the follower's listeners know of it. */
  refresh(caller: Caller, target: Target): Promise<number> {
    return this.gatekeeper.attempt(caller, ACTION, async () => {
      const { access, table } = await this.gatekeeper.read(caller, ACTION, async (subject) => {
        const seen = await this.authorizer.see(subject, target);
        return { access: seen, table: await this.tables.get(seen.securable) };
      });
      const { id, fullName } = table.securable;
      const version = await withRedactedPaths(access, table, () => this.follower.catchUp(id, caller.signal));
      if (version === undefined) throw new WeirError('NOT_FOUND', `The table ${fullName} was dropped`);
      return version;
    });
  }
}
