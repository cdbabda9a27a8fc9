import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { tableNamed, type StoredAccess } from '#lib/catalog';
import {
  Authorizer,
  ColumnFinder,
  loadWorldAround,
  LogMirror,
  Oversight,
  SecurableStore,
  TableStore,
} from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { ColumnTree } from '#lib/policy';
import { ReadPaths } from '#lib/policy-files';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { knowledgeOf } from './access-knowledge.js';
import { AccessPaths, type ReaderInfo } from './access-paths.js';

export type { ReaderInfo };

export interface Readers {
  /** One for each principal and path, in order of name, with the direct path first. */
  readonly readers: readonly ReaderInfo[];
  /** Say which paths could not be told. */
  readonly warnings: readonly string[];
}

const ACTION = 'SHOW ACCESS';
const DROPPED_COLUMN =
  'The column was dropped, so its readers cannot be listed. Readers of the table may still read it in earlier versions.';
const NOBODY: Readers = { readers: [], warnings: [] };

/** Lists who can read a table, a column or a view by any path, now or at a past time. It needs MANAGE or READ AUDIT now. */
@Injectable()
export class AccessReport {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly oversight: Oversight,
    private readonly tables: TableStore,
    private readonly columns: ColumnFinder,
    private readonly mirror: LogMirror,
  ) {}

  /** Users, service principals and recipients, with groups expanded. */
  async readers(
    caller: Caller,
    name: Name,
    { column, asOf }: { column?: Name | undefined; asOf?: Date | undefined } = {},
  ): Promise<Readers> {
    const target = tableNamed(name);
    const table = await this.gatekeeper.read(caller, ACTION, async (subject) => {
      const { securable } = await this.oversight.require(subject, target);
      return !asOf && securable.kind === 'TABLE' ? this.tables.get(securable) : undefined;
    });
    if (table) await this.mirror.catchUp(table);
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const access = await this.oversight.require(subject, target);
      const found = await this.readersOf(access, column, asOf);
      if (!found && !asOf) return { readers: [], warnings: [DROPPED_COLUMN] };
      const { readers, warnings } = found ?? NOBODY;
      return { readers, warnings: [...warnings, ...(asOf ? await gapsAt(this.database, asOf) : [])] };
    });
  }

  /** Undefined where the table no longer has the column. */
  private async readersOf(access: StoredAccess, column?: Name, asOf?: Date): Promise<Readers | undefined> {
    const { id, kind, fullName } = access.securable;
    if (column && kind === 'VIEW')
      throw new WeirError('NOT_SUPPORTED', `${fullName} is a view, whose readers are not listed by column`, {
        suggestion: "Ask about the table's column, which lists those who read it through views.",
      });
    const columnIds = column && (await this.columns.everyIdOf(access, column));
    const load = (): ReturnType<typeof loadWorldAround> => loadWorldAround(this.database, id);
    const world = await (asOf ? this.database.readAsOf(asOf, load) : load());
    if (!world.has(id)) return NOBODY;
    const tree = columnIds && new ColumnTree(world.table(id).shape.fields);
    const only = columnIds?.map((each) => tree?.byId(each)).find(Boolean);
    if (column && !only) return undefined;

    const knows = await knowledgeOf(access.subject, world, this.securables, this.authorizer);
    const paths = new AccessPaths(
      world,
      world.object(id),
      new ReadPaths(world, world.roster.people, asOf),
      knows,
    );
    // Hidden paths that look alike are one, so that their number stays hidden too.
    const distinct = new Map(paths.readers(only).map((reader) => [JSON.stringify(reader), reader]));
    const keyOf = ({ principal, through }: ReaderInfo): string =>
      `${principal.toLowerCase()}\n${through ?? ''}`;
    const readers = [...distinct.values()].sort(
      (a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)),
    );
    return { readers, warnings: paths.warnings };
  }
}

/** Release 0.1.0 kept no past of views. */
export async function gapsAt(database: Database, time: Date): Promise<string[]> {
  const lost = await database.readAsOf(time, () =>
    database.query(
      `SELECT id FROM securables WHERE kind = 'VIEW' AND id NOT IN (SELECT id FROM views) LIMIT 1`,
    ),
  );
  return lost.length > 0
    ? [
        'Readers through views may be missing: a view of that time was replaced or dropped before Weir kept their past.',
      ]
    : [];
}
