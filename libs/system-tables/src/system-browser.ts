import { Injectable } from '@nestjs/common';
import { SystemTables } from '#lib/access/internal';
import type { Caller } from '#lib/audit';
import { holdsSystemTables, SYSTEM_CATALOG, systemTableNamed, tableNamed } from '#lib/catalog';
import { Authorizer } from '#lib/catalog/internal';
import type { Field } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import type { Name, Target } from '#lib/sql';

/** Answers DESCRIBE and USE for names that are not stored. */
@Injectable()
export class SystemBrowser {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly tables: SystemTables,
  ) {}

  /** Undefined where the name is not that of a system table. */
  async fieldsOf(caller: Caller, name: Name): Promise<readonly Field[] | undefined> {
    if (!systemTableNamed(tableNamed(name))) return undefined;
    return this.gatekeeper.read(
      caller,
      'DESCRIBE',
      async (subject) => (await this.tables.find(subject, name))?.table.fields,
    );
  }

  /** Whether it is a catalog or schema of system tables. One in a catalog that the caller may not see is refused. */
  async isContainer(caller: Caller, target: Target): Promise<boolean> {
    if (!holdsSystemTables(target)) return false;
    const name = target.name.slice(0, 1);
    if (name[0]!.toLowerCase() !== SYSTEM_CATALOG)
      await this.gatekeeper.read(caller, 'DESCRIBE', (subject) =>
        this.authorizer.see(subject, { kind: 'CATALOG', name }),
      );
    return true;
  }
}
