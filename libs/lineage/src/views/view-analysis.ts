import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '#lib/audit';
import { mayKnowStorage, notFound, tableNamed, type StoredAccess, type ViewDefinition } from '#lib/catalog';
import {
  Authorizer,
  beside,
  FunctionCalls,
  LogMirror,
  SecurableStore,
  TableStore,
} from '#lib/catalog/internal';
import { hasCode, WeirError } from '#lib/errors';
import { Types, type Field, type QuerySyntax } from '#lib/expr';
import type { FunctionBindings, Subject } from '#lib/policy';
import {
  mentionsIn,
  ownSourcesOf,
  QUERY_LIMITS,
  queryOfView,
  sourcesByMention,
  withFunctions,
  type ViewSource,
} from '#lib/query';
import { parseDataFlow, parseName, type Name } from '#lib/sql';
import { nameAddress } from '../datasets/address.js';
import type { Dataset } from '../datasets/dataset.js';
import { Datasets, namesStorage, outsideDataset } from '../datasets/datasets.js';
import type { NamedLink } from '../edges/edge.js';
import { traceSql, type SqlSource, type TracedSql } from '../edges/sql-sources.js';
import { LineageVisibility } from '../graph/visibility.js';
import { parseView, ViewChecker, type EngineOnly, type RunnableView } from './view-checker.js';

export interface ViewText {
  readonly sql: string;
  /** Names to use in place of the query's. */
  readonly columns?: readonly string[] | undefined;
  /** The catalog and schema that complete short names. */
  readonly near: Name;
}

export interface Analysis {
  readonly definition: Omit<ViewDefinition, 'id' | 'sql'>;
  readonly sources: readonly SqlSource[];
  readonly warnings: readonly string[];
}

/** Works out a view's columns and sources, as far as its creator may know them. */
@Injectable()
export class ViewAnalysis {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly datasets: Datasets,
    private readonly visibility: LineageVisibility,
    private readonly checker: ViewChecker,
    private readonly securables: SecurableStore,
    private readonly calls: FunctionCalls,
  ) {}

  /** Reads the logs of the tables that a view's `*` and types would come from. No transaction may be open. */
  async refreshSources(caller: Caller, action: string, { sql, near }: ViewText): Promise<void> {
    const query = parseView(sql);
    if ('reason' in query) return;
    for (const [{ name }] of mentionsIn(query).slice(0, QUERY_LIMITS.scans)) {
      const table = nameAddress(name, near).tableName;
      if (!table) continue;
      await this.mirror.refreshIfReadable(caller, action, tableNamed(table)).catch((error: unknown) => {
        if (!hasCode(error, 'NOT_FOUND')) throw error;
      });
    }
  }

  async of(subject: Subject, { sql, columns, near }: ViewText): Promise<Analysis> {
    const accesses = new Map<string, StoredAccess>();
    const resolve = async (name: Name): Promise<Dataset> => {
      const address = nameAddress(name, near);
      const securable = await this.datasets.securableAt(address);
      const access = securable && (await this.authorizer.accessTo(subject, securable));
      if (
        !access?.visible ||
        (namesStorage(address, access.securable) &&
          !mayKnowStorage(access, await this.tables.get(access.securable)))
      )
        return outsideDataset(address);
      accesses.set(access.securable.id, access);
      const known = await this.visibility.columnsKnown([access]);
      return { ...(await this.datasets.of(access.securable)), columns: known.get(access.securable.id) };
    };
    const traced = await traceView(sql, resolve);
    const accessTo = (dataset: Dataset): StoredAccess => {
      const access = accesses.get(dataset.id);
      if (access) return access;
      throw notFound(tableNamed(dataset.tableName ? parseName(dataset.tableName) : [dataset.name]));
    };
    for (const { dataset } of traced.sources) accessTo(dataset);

    const called = await this.withCalls(subject, sql, near);
    if ('reason' in called) return forEngines(traced, called.reason, columns);
    const checked = await this.checker.check(called.query, async (name) => accessTo(await resolve(name)));
    if ('reason' in checked) return forEngines(traced, checked.reason, columns);
    const versionsOf = (id: string): SqlSource['version'][] =>
      traced.sources.filter((source) => source.dataset.id === id).map(({ version }) => version);
    return this.runnable(checked, named(checked.fields, columns), called.functions, versionsOf);
  }

  /** A stored view with today's definitions of its functions. Its own names keep their meaning. */
  async renewed(subject: Subject, view: ViewDefinition): Promise<Analysis> {
    const kept = ownSourcesOf(queryOfView(view.sql, view.functions)!, view.sources!);
    const functions = (await this.calls.renew(subject, view.functions!))!;
    const query = withFunctions(
      queryOfView(view.sql)!,
      functions,
      await this.calls.tableNames([subject], functions),
    );
    const find = async (name: Name, source?: ViewSource): Promise<StoredAccess> => {
      const securable = await (source
        ? this.securables.byId(source.id)
        : this.securables.byName(tableNamed(name)));
      const access = securable && (await this.authorizer.accessTo(subject, securable));
      if (access?.visible) return access;
      throw new WeirError('NOT_FOUND', 'It reads something that was dropped, or that you may not see');
    };
    const checked = await this.checker.check(query, find, kept);
    if ('reason' in checked) throw new WeirError('INVALID_ARGUMENT', checked.reason);
    if (
      !isDeepStrictEqual(
        checked.fields.map(({ name }) => name),
        view.selected,
      )
    )
      throw new WeirError('UNKNOWN_COLUMN', 'It has a column that has changed, or that is hidden from you', {
        suggestion: 'Mend it with ALTER VIEW first.',
      });
    const mentions = sourcesByMention(query, checked.sources);
    const versionsOf = (id: string): SqlSource['version'][] =>
      mentions
        .filter(([, source]) => source.id === id)
        .map(([table]) =>
          table.kind === 'table' && table.asOf && 'version' in table.asOf ? table.asOf.version : undefined,
        );
    const names = view.fields.map(({ name }) => name);
    return this.runnable(checked, named(checked.fields, names), functions, (id) => [
      ...new Set(versionsOf(id)),
    ]);
  }

  private async withCalls(
    subject: Subject,
    sql: string,
    near: Name,
  ): Promise<{ query: QuerySyntax; functions: FunctionBindings | undefined } | EngineOnly> {
    const written = parseView(sql);
    if ('reason' in written) return written;
    try {
      const functions = await this.calls.bind([subject], written, beside(near));
      const tableNames = functions && (await this.calls.tableNames([subject], functions));
      return { query: withFunctions(written, functions, tableNames), functions };
    } catch (error) {
      // It may be one of an engine's own.
      if (hasCode(error, 'UNKNOWN_FUNCTION')) return { reason: error.problem };
      throw error;
    }
  }

  private async runnable(
    checked: RunnableView,
    fields: readonly Field[],
    functions: FunctionBindings | undefined,
    versionsOf: (sourceId: string) => readonly SqlSource['version'][],
  ): Promise<Analysis> {
    const sources: SqlSource[] = [];
    // Impact follows lineage, so each source needs an edge even where no column was traced to it.
    for (const id of new Set(checked.sources.map((source) => source.id))) {
      const dataset = await this.datasets.of((await this.securables.byId(id))!);
      const links = linksFrom(id, checked, fields);
      const versions = versionsOf(id);
      for (const version of versions.length > 0 ? versions : [undefined])
        sources.push({ dataset, version, links });
    }
    const selected = checked.fields.map(({ name }) => name);
    const definition = { fields, sources: checked.sources, selected, functions: functions ?? null };
    return { definition, sources, warnings: [] };
  }
}

function linksFrom(
  sourceId: string,
  { sources, origins, choosing }: RunnableView,
  fields: readonly Field[],
): NamedLink[] {
  const targets = [
    ...fields.map(({ name }, place) => [[name], origins[place]!] as const),
    [null, choosing] as const,
  ];
  return targets.flatMap(([target, read]) =>
    read
      .filter(({ table }) => sources[table]!.id === sourceId)
      .map(({ path, use, reveals }) => ({ source: path, target, use, reveals })),
  );
}

/** A view that Weir cannot run has only what its text tells: no types, and columns traced by their names. */
function forEngines(traced: TracedSql, reason: string, columns: ViewText['columns']): Analysis {
  const selected = traced.columns.map(([name = '']) => ({ name, type: Types.void, nullable: true }));
  const fields = named(selected, columns);
  const placeOf = new Map(traced.columns.map((path, place) => [path, place]));
  const sources = traced.sources.map((source) => ({
    ...source,
    links: source.links.map((link) => ({
      ...link,
      target: link.target && [fields[placeOf.get(link.target) ?? -1]?.name ?? ''],
    })),
  }));
  const warning = `Weir cannot run the view, so only an engine can read it. ${reason}.`;
  const warnings = [warning, ...traced.notes.map((note) => `${note}.`)];
  return { definition: { fields, sources: null, selected: null, functions: null }, sources, warnings };
}

async function traceView(sql: string, resolve: (name: Name) => Promise<Dataset>): Promise<TracedSql> {
  try {
    const [statement, second] = parseDataFlow(sql).statements;
    if (!statement || statement.target || second)
      throw new WeirError('INVALID_ARGUMENT', 'A view is one query');
    return await traceSql(sql, resolve);
  } catch (error) {
    if (!hasCode(error, 'SYNTAX_ERROR') || !/^\s*(SELECT|WITH)\b/i.test(sql)) throw error;
    return {
      sources: [],
      columns: [],
      notes: [`Its SQL could not be traced, so it has no lineage: ${error.problem}`],
    };
  }
}

function named(selected: readonly Field[], names: readonly string[] | undefined): Field[] {
  if (names && selected.length > 0 && names.length !== selected.length)
    throw new WeirError(
      'INVALID_ARGUMENT',
      `The view names ${names.length} columns, and its query has ${selected.length}`,
    );
  const fields = (names ?? selected.map(({ name }, place) => name || `_c${place}`)).map((name, place) => ({
    type: Types.void,
    nullable: true,
    ...selected[place],
    name,
  }));
  if (new Set(fields.map(({ name }) => name.toLowerCase())).size === fields.length) return fields;
  throw new WeirError('INVALID_ARGUMENT', 'Two columns of the view have the same name', {
    suggestion: 'Rename one with AS.',
  });
}
