import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { subqueriesOf, type Syntax } from '#lib/expr';
import { Directory } from '#lib/identity/internal';
import {
  groupsNamedIn,
  groupsWithFunctions,
  onlyMappingTable,
  type ExpressionSetting,
  type FunctionBindings,
  type NameBindings,
  type Subject,
} from '#lib/policy';
import { withFunctions } from '#lib/query';
import type { Name, Target } from '#lib/sql';
import { Authorizer } from '../access/authorizer.js';
import { denied, requirePrivilege } from '../access/refusals.js';
import { beside, FunctionCalls } from '../functions/function-calls.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { tableNamed } from '../namespace/target.js';
import { isRestricted } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';

/** An expression with its functions attached, and what its other names stand for. */
export interface Resolved {
  readonly syntax: Syntax;
  readonly setting: Omit<ExpressionSetting, 'table'>;
}

/** A short name is looked for beside `near`. */
export function mappingTableNamed(name: Name, near: Name): Target {
  return tableNamed(name.length === 2 && name[1]?.includes('/') ? name : beside(near)(name));
}

/** Finds the functions, groups and mapping table of a policy's or a function's expression. It runs inside a change. */
@Injectable()
export class ExpressionBinder {
  constructor(
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly calls: FunctionCalls,
  ) {}

  async resolve(author: Subject, written: Syntax, near: Name): Promise<Resolved> {
    const functions = await this.calls.bind([author], written, beside(near));
    const tableIds: string[] = [];
    for (const { table } of subqueriesOf(written))
      tableIds.push((await this.authorizer.see(author, mappingTableNamed(table, near))).securable.id);
    return this.resolved(author, written, functions, tableIds, []);
  }

  /** After one of its functions was replaced. Its own names keep their meaning. Without an author, nothing is checked. */
  async renew(
    author: Subject | undefined,
    written: Syntax,
    stored: Pick<NameBindings, 'groups' | 'mapping' | 'functions'>,
  ): Promise<Resolved> {
    const functions = stored.functions && (await this.calls.renew(author, stored.functions));
    const tableIds = stored.mapping && subqueriesOf(written).length > 0 ? [stored.mapping.tableId] : [];
    const { syntax, setting } = await this.resolved(author, written, functions, tableIds, stored.groups);
    return {
      syntax,
      setting: { ...setting, storedMapping: tableIds.length > 0 ? stored.mapping : undefined },
    };
  }

  private async resolved(
    author: Subject | undefined,
    written: Syntax,
    functions: FunctionBindings | undefined,
    ownTableIds: readonly string[],
    storedGroups: NameBindings['groups'],
  ): Promise<Resolved> {
    const syntax = withFunctions(written, functions);
    const today = new Map<string, string>();
    for (const name of groupsNamedIn(syntax)) {
      const group = await this.directory.find(name);
      if (group?.kind === 'GROUP') today.set(name, group.id);
    }
    const groups = groupsWithFunctions(written, functions, today, storedGroups);
    const tableId = onlyMappingTable(ownTableIds, functions);
    const mappingTable = tableId === undefined ? undefined : await this.mappingTable(author, tableId);
    return { syntax, setting: { functions, groups, mappingTable } };
  }

  private async mappingTable(
    author: Subject | undefined,
    id: string,
  ): Promise<ExpressionSetting['mappingTable']> {
    const securable = await this.securables.byId(id);
    const access = author && securable && (await this.authorizer.accessTo(author, securable));
    if (!securable || access?.visible === false)
      throw new WeirError('NOT_FOUND', 'Its mapping table was dropped, or you may not see it');
    if (access) requirePrivilege(access, 'SELECT');
    const table = await this.tables.get(securable);
    if (author && isRestricted(author, table)) {
      throw denied(
        securable,
        `A filter can use ${securable.fullName} as a mapping table only if its author reads it with no filter or mask`,
      );
    }
    if (table.sources.length > 0)
      throw new WeirError('NOT_SUPPORTED', 'A shallow clone cannot be a mapping table');
    return { id, fields: table.shape.fields };
  }
}
