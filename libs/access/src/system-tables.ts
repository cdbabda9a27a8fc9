import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { SYSTEM_CATALOG, systemTableNamed, tableNamed, type SystemTableName } from '#lib/catalog';
import { Authorizer, SecurableStore } from '#lib/catalog/internal';
import type { Expr, Field, Value } from '#lib/expr';
import type { Subject } from '#lib/policy';
import type { Name } from '#lib/sql';

export type SystemTableUse = 'read' | 'copy';

export interface SystemScan {
  /** The catalog whose `information_schema` was named. Absent for `system`, which covers all. */
  readonly catalog: string | undefined;
  /** Rows that fail it may be left out. The engine applies it to the rest. */
  readonly where: Expr;
  /** The positions of the columns to give, in this order. */
  readonly columns: readonly number[];
}

/** A table whose rows come from Weir's own services, which are asked as the reader. */
export interface SystemTable {
  readonly fields: readonly Field[];
  /** Resolves to warnings, and throws where the subject may not use the table at all. It runs inside the Gatekeeper's read. */
  admit(subject: Subject, use: SystemTableUse): Promise<readonly string[]>;
  /** The part of a condition that narrows what is loaded. */
  pushedDown(where: Expr): Expr;
  /** Each batch takes a bounded time, and may be empty. */
  rows(caller: Caller, scan: SystemScan): AsyncIterable<Iterable<readonly Value[]>>;
}

export interface NamedSystemTable {
  readonly name: Name;
  readonly table: SystemTable;
  readonly catalog: SystemScan['catalog'];
}

/** Finds the system table that a name stands for. It runs inside the Gatekeeper's read. */
@Injectable()
export class SystemTables {
  /** Filled by the library that defines them. */
  readonly registered = new Map<SystemTableName, SystemTable>();

  constructor(
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
  ) {}

  /** A stored table or view of the same name comes first, for those who may know of it. */
  async find(subject: Subject, written: Name): Promise<NamedSystemTable | undefined> {
    const known = systemTableNamed(tableNamed(written));
    const table = known && this.registered.get(known);
    if (!table) return undefined;
    const stored = await this.securables.holderOf(tableNamed(written));
    if (stored && (await this.authorizer.accessTo(subject, stored)).visible) return undefined;
    const name = written.map((part) => part.toLowerCase());
    if (name[0] === SYSTEM_CATALOG) return { name, table, catalog: undefined };
    await this.authorizer.see(subject, { kind: 'CATALOG', name: written.slice(0, 1) });
    return { name, table, catalog: name[0] };
  }
}
