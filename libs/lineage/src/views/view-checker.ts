import { Injectable } from '@nestjs/common';
import { Admission } from '#lib/access/internal';
import { requirePrivilege, type StoredAccess } from '#lib/catalog';
import { ViewStore } from '#lib/catalog/internal';
import { CHANGE_FIELDS } from '#lib/core';
import { hasCode, WeirError } from '#lib/errors';
import { fieldAt, type Field, type QuerySyntax, type TableSyntax } from '#lib/expr';
import {
  boundInOrder,
  checkQuery,
  ColumnFlow,
  fieldsOfQuery,
  mentionKeyOf,
  mentionsIn,
  queryOfView,
  type QueryTable,
  type ScannedColumn,
  type ViewSource,
} from '#lib/query';
import { parseName, type Name } from '#lib/sql';
import { LineageVisibility } from '../graph/visibility.js';

/** A query that Weir can run, with the columns that it gives. */
export interface RunnableView {
  readonly sources: readonly ViewSource[];
  readonly fields: readonly Field[];
  /** For each field, the columns that it is made from. Their tables are numbered as `sources` are. */
  readonly origins: readonly (readonly ScannedColumn[])[];
  readonly choosing: readonly ScannedColumn[];
}

/** Why only an engine can run a query. */
export interface EngineOnly {
  readonly reason: string;
}

export function parseView(sql: string): QuerySyntax | EngineOnly {
  try {
    return queryOfView(sql) ?? { reason: 'It is not one query' };
  } catch (error) {
    if (error instanceof WeirError) return { reason: error.problem };
    throw error;
  }
}

/** Checks a view's query as its author sees the sources. It runs inside the Gatekeeper's change. */
@Injectable()
export class ViewChecker {
  constructor(
    private readonly admission: Admission,
    private readonly views: ViewStore,
    private readonly visibility: LineageVisibility,
  ) {}

  /** `find` gives the author's access to what a name stands for. `kept` are sources that stay, by `mentionKeyOf`. */
  async check(
    query: QuerySyntax,
    find: (name: Name, kept?: ViewSource) => Promise<StoredAccess>,
    kept?: ReadonlyMap<string, ViewSource>,
  ): Promise<RunnableView | EngineOnly> {
    const accesses: StoredAccess[] = [];
    const tables: QueryTable[] = [];
    const sources: ViewSource[] = [];
    const asKnown: ViewSource[] = [];
    for (const mentions of mentionsIn(query)) {
      const [{ kind, name }] = mentions;
      const stored = kept?.get(mentionKeyOf(mentions[0]));
      const access = await find(name, stored);
      const { id, fullName } = access.securable;
      const reason = await this.obstacleIn(access, mentions);
      if (reason) return { reason };
      const known = (await this.visibility.columnsKnown([access])).get(id)?.fields ?? [];
      const fields = kind === 'changes' ? [...known, ...CHANGE_FIELDS] : known;
      accesses.push(access);
      tables.push({ fields, restricted: false });
      const qualified = [...parseName(fullName).slice(0, Math.max(0, 3 - name.length)), ...name];
      const columns = fields.map((field) => field.name);
      sources.push(stored ?? { id, name: qualified, columns });
      const isKnown = (column: string): boolean => fieldAt(fields, [column]) !== undefined;
      asKnown.push(stored ? { ...stored, columns: stored.columns?.filter(isKnown) } : sources.at(-1)!);
    }
    try {
      // For no reader: with the author's groups, a branch of a CASE that only others take would be folded away.
      const checked = checkQuery(boundInOrder(query, asKnown), tables, null);
      const flow = new ColumnFlow(checked.relation);
      const origins = checked.columns.map(({ id }) => flow.originsOf(id));
      // Otherwise, whoever may replace a view could borrow its owner's privileges.
      for (const access of accesses) await this.requireReadable(access);
      return { sources, fields: fieldsOfQuery(checked), origins, choosing: flow.choosing };
    } catch (error) {
      if (hasCode(error, 'UNKNOWN_FUNCTION', 'NOT_SUPPORTED', 'LIMIT_EXCEEDED'))
        return { reason: error.problem };
      throw error;
    }
  }

  async requireReadable(access: StoredAccess): Promise<void> {
    if (access.securable.kind === 'TABLE') await this.admission.admit(access);
    else requirePrivilege(access, 'SELECT');
  }

  private async obstacleIn(
    { securable }: StoredAccess,
    mentions: readonly TableSyntax[],
  ): Promise<string | undefined> {
    if (securable.kind !== 'VIEW') return undefined;
    if (!(await this.views.get(securable.id)).sources)
      return `It reads ${securable.fullName}, which is for engines`;
    return mentions.some((table) => table.kind === 'changes' || table.asOf)
      ? `${securable.fullName} is a view, which has no versions`
      : undefined;
  }
}
