import { Injectable } from '@nestjs/common';
import { Any, type Repository } from 'typeorm';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import type { Field } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import { ColumnTree, pathKey, type Subject } from '#lib/policy';
import { formatName, type KeyChoice, type KeyDefinition, type Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { requireManage } from '../access/refusals.js';
import { auditObjectOf, tableNamed } from '../namespace/target.js';
import { KeyReader, type KeyInfo, type KnownKey, type KnownTable } from './key-reader.js';
import { columnsNamed, newKey } from './new-key.js';
import { sameColumns, TableKeyEntity } from './table-key.entity.js';

const MAX_KEYS = 1000;

const ACTION = 'ALTER TABLE';

/** Informational primary and foreign keys. They lie in the catalog, and no write checks them. Names are full. */
@Injectable()
export class TableKeys {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly reader: KeyReader,
    private readonly audit: AuditTrail,
  ) {}

  /** The table's keys, or with `referring` the foreign keys that refer to it. A view has none. */
  list(caller: Caller, table: Name, { referring = false } = {}): Promise<KeyInfo[]> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const { id } = (await this.authorizer.see(subject, tableNamed(table), { orView: true })).securable;
      const keys = await this.reader.find(subject, referring ? { parentId: id } : { tableId: id });
      return keys.map(({ info }) => info);
    });
  }

  /** By table id, for those that have any. */
  getEach(caller: Caller, ids: readonly string[]): Promise<Map<string, KeyInfo[]>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const keys = new Map<string, KeyInfo[]>();
      for (const { row, info } of await this.reader.find(subject, { tableId: Any(ids) }))
        if (!keys.get(row.tableId)?.push(info)) keys.set(row.tableId, [info]);
      return keys;
    });
  }

  /** Makes the checks of `add` for a table that is about to get these columns, before any file is written. */
  check(
    caller: Caller,
    name: Name,
    fields: readonly Field[],
    keys: readonly KeyDefinition[],
    { replace = false } = {},
  ): Promise<void> {
    return this.gatekeeper.read(caller, 'CREATE TABLE', async (subject) => {
      if (replace) await this.authorizer.manage(subject, tableNamed(name));
      await this.rowsFor(
        subject,
        { id: '', name, tree: new ColumnTree(fields), primaryKey: undefined },
        keys,
        [],
      );
    });
  }

  /** With `replace`, the table's other keys go. */
  add(caller: Caller, name: Name, keys: readonly KeyDefinition[], { replace = false } = {}): Promise<void> {
    return this.gatekeeper.change(caller, ACTION, async (subject) => {
      const access = await this.authorizer.manage(subject, tableNamed(name));
      const table = await this.knownTo(access);
      const before = await this.reader.find(subject, { tableId: table.id });
      const kept = replace ? [] : before.map(({ row }) => row);
      const rows = await this.rowsFor(subject, table, keys, kept);
      // A key that the steward cannot see, such as one on a dropped column, gives way as if it were not there.
      const stored = await this.keys.findBy({ tableId: table.id });
      const displaced = stored.filter((old) => replace || rows.some((row) => areRivals(old, row)));
      if (stored.length - displaced.length + rows.length > MAX_KEYS) throw tooMany();
      await this.keys.delete({ tableId: table.id, name: Any(displaced.map((old) => old.name)) });
      await this.keys.insert(rows);
      await this.record(caller, access, before);
    });
  }

  /** False where the table has no such key. Foreign keys that refer to a primary key go with it, if `cascade` allows. */
  drop(caller: Caller, name: Name, choice: KeyChoice, { cascade = false } = {}): Promise<boolean> {
    return this.gatekeeper.change(caller, ACTION, async (subject) => {
      const access = await this.authorizer.see(subject, tableNamed(name));
      const table = await this.knownTo(access);
      const before = await this.reader.find(subject, { tableId: table.id });
      const key = before.map(({ row }) => row).find(matcherOf(choice, table));
      if (!key) return false;
      requireManage(access);
      if (key.parentId === null) {
        const [child] = cascade ? [] : await this.reader.find(subject, { parentId: table.id });
        if (child)
          throw new WeirError(
            'IN_USE',
            `The foreign key ${child.info.name} of ${formatName(child.info.table)} refers to this primary key`,
            { suggestion: 'Add CASCADE to drop such keys too.' },
          );
        await this.keys.delete({ parentId: table.id });
      }
      await this.keys.delete({ tableId: table.id, name: key.name });
      await this.record(caller, access, before);
      return true;
    });
  }

  private async rowsFor(
    subject: Subject,
    table: KnownTable,
    keys: readonly KeyDefinition[],
    kept: readonly TableKeyEntity[],
  ): Promise<TableKeyEntity[]> {
    if (keys.length > MAX_KEYS) throw tooMany();
    const all = [...kept];
    // The primary key first, since the table may refer to itself.
    for (const key of keys.toSorted((a, b) => Number(!!a.references) - Number(!!b.references))) {
      const named = key.references?.table;
      const parent =
        named &&
        (pathKey(named) === pathKey(table.name)
          ? { ...table, primaryKey: all.find(({ parentId }) => parentId === null) }
          : await this.knownTo(await this.authorizer.see(subject, tableNamed(named))));
      all.push(newKey(key, table, parent, all));
    }
    return all.slice(kept.length);
  }

  private async knownTo({ subject, securable: { id } }: StoredAccess): Promise<KnownTable> {
    return (await this.reader.known(subject, [id])).get(id)!;
  }

  private async record(caller: Caller, access: StoredAccess, before: readonly KnownKey[]): Promise<void> {
    const after = await this.reader.find(access.subject, { tableId: access.securable.id });
    const describe = (keys: readonly KnownKey[]): object => ({
      keys: keys.map(({ info: { name, columns } }) => ({ name, columns })),
    });
    await this.audit.recordChange(caller, {
      action: ACTION,
      object: auditObjectOf(access.securable),
      before: describe(before),
      after: describe(after),
    });
  }

  private get keys(): Repository<TableKeyEntity> {
    return this.database.repository(TableKeyEntity);
  }
}

const tooMany = (): WeirError =>
  new WeirError('LIMIT_EXCEEDED', `A table has at most ${MAX_KEYS.toLocaleString('en-US')} keys`);

function areRivals(a: TableKeyEntity, b: TableKeyEntity): boolean {
  if (a.name === b.name) return true;
  return a.parentId === null
    ? b.parentId === null
    : b.parentId !== null && sameColumns(a.columnIds, b.columnIds);
}

function matcherOf(choice: KeyChoice, table: KnownTable): (key: TableKeyEntity) => boolean {
  if (choice === 'PRIMARY KEY') return ({ parentId }) => parentId === null;
  if ('name' in choice) return ({ name }) => name === choice.name.toLowerCase();
  const ids = columnsNamed(table, choice.columns).map(({ id }) => id);
  return ({ parentId, columnIds }) => parentId !== null && sameColumns(columnIds, ids);
}
