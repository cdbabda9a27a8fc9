import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  Authorizer,
  ColumnFinder,
  decideFromCatalog,
  LogMirror,
  tableNamed,
  TableStore,
  type RegisteredTable,
} from '#lib/catalog';
import { describe, isFalse, isTrue } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import {
  type Access,
  ColumnTree,
  describeGround,
  explainPrivilege,
  pathsOverlap,
  type PrincipalKind,
} from '#lib/policy';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store';
import { TableReaders } from '../deciding/table-readers.js';
import { explainMask, type MaskExplanation } from './mask-explanation.js';

/** One principal that can read a table, and how much of it. */
export interface ReaderInfo {
  readonly principal: string;
  readonly kind: PrincipalKind;
  /** FILTERED may still be all or none, depending on the data and on mapping tables. */
  readonly rows: 'ALL' | 'FILTERED' | 'NONE';
  readonly predicate: string;
  /** Where a column was asked about, only those that touch it. */
  readonly masks: readonly MaskExplanation[];
  /** The grants or the ownership from which SELECT comes. */
  readonly via: readonly string[];
}

const ACTION = 'SHOW ACCESS';

/** Lists who can read a table or a column, now or at a past time. It needs MANAGE now. */
@Injectable()
export class AccessReport {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly tableReaders: TableReaders,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly columns: ColumnFinder,
    private readonly mirror: LogMirror,
  ) {}

  /** Users and service principals, with groups expanded, in order of name. */
  async readers(
    caller: Caller,
    name: Name,
    { column, asOf }: { column?: Name | undefined; asOf?: Date | undefined } = {},
  ): Promise<ReaderInfo[]> {
    if (!asOf) await this.mirror.refreshIfReadable(caller, ACTION, tableNamed(name));
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const access = await this.authorizer.manage(subject, tableNamed(name));
      const columnIds = column && (await this.columns.idsOf(access, column, { dropped: true }));
      const list = async (): Promise<ReaderInfo[]> => {
        const [table] = await this.tables.byIds([access.securable.id]);
        return table ? this.readersOf(table, columnIds, asOf ?? new Date()) : [];
      };
      return asOf ? this.database.readAsOf(asOf, list) : list();
    });
  }

  private async readersOf(
    table: RegisteredTable,
    columnIds: string[] | undefined,
    now: Date,
  ): Promise<ReaderInfo[]> {
    return (await this.tableReaders.of(table))
      .flatMap((access) => readerInfo(access, table, columnIds, now) ?? [])
      .sort((a, b) => (a.principal.toLowerCase() < b.principal.toLowerCase() ? -1 : 1));
  }
}

function readerInfo(
  access: Access,
  table: RegisteredTable,
  columnIds: string[] | undefined,
  now: Date,
): ReaderInfo | undefined {
  const { subject } = access;
  const decision = decideFromCatalog(subject, table, now);
  if (!decision) return undefined;

  const served = new ColumnTree(decision.view.map(({ field }) => field));
  const column = columnIds?.map((id) => served.byId(id)).find(Boolean);
  if (columnIds && !column) return undefined;
  const { predicate } = decision;
  return {
    principal: subject.name,
    kind: subject.kind,
    rows: isTrue(predicate) ? 'ALL' : isFalse(predicate) ? 'NONE' : 'FILTERED',
    predicate: describe(predicate),
    masks: decision.masks
      .filter((mask) => !column || pathsOverlap(mask.column.path, column.path))
      .map(explainMask),
    via: [...new Set(explainPrivilege(access, 'SELECT').at(-1)?.grounds.map(describeGround))],
  };
}
