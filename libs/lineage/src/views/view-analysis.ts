import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  mayKnowStorage,
  notFound,
  requirePrivilege,
  tableNamed,
  type StoredAccess,
  type ViewDefinition,
} from '#lib/catalog';
import { Authorizer, LogMirror, TableStore } from '#lib/catalog/internal';
import { hasCode, WeirError } from '#lib/errors';
import { onlyTableOf, Types, type Field, type QuerySyntax, type TableSyntax } from '#lib/expr';
import type { Subject } from '#lib/policy';
import { asOneScan, bindingsOf, boundTo, checkQuery, fieldsOfQuery, queryOfView } from '#lib/query';
import { parseDataFlow, parseName, type Name } from '#lib/sql';
import { nameAddress } from '../datasets/address.js';
import type { Dataset } from '../datasets/dataset.js';
import { Datasets, namesStorage, outsideDataset } from '../datasets/datasets.js';
import { traceSql, type SqlSource, type TracedSql } from '../edges/sql-sources.js';
import { LineageVisibility } from '../graph/sight.js';

export interface ViewText {
  readonly sql: string;
  /** Names to use in place of the query's. */
  readonly columns?: readonly string[] | undefined;
  /** The catalog and schema that complete short names. */
  readonly near: Name;
}

interface Analysis {
  readonly definition: Omit<ViewDefinition, 'id' | 'sql'>;
  readonly sources: readonly SqlSource[];
  readonly warnings: readonly string[];
}

const FOR_ENGINES = "The view goes beyond Weir's own SELECT, so only an engine can read it.";

/** Works out a view's columns and sources, as far as its creator may know them. */
@Injectable()
export class ViewAnalysis {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly datasets: Datasets,
    private readonly sights: LineageVisibility,
  ) {}

  /** Reads the log of the table that a view's `*` and types would come from. No transaction may be open. */
  async refreshSources(caller: Caller, { sql, near }: ViewText): Promise<void> {
    const name = ownSelectIn(sql)?.from.name;
    const table = name && nameAddress(name, near).tableName;
    if (!table) return;
    await this.mirror.refreshIfReadable(caller, 'CREATE VIEW', tableNamed(table)).catch((error: unknown) => {
      if (!hasCode(error, 'NOT_FOUND')) throw error;
    });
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
      const known = await this.sights.columnsKnown([access]);
      return { ...(await this.datasets.of(access.securable)), columns: known.get(access.securable.id) };
    };
    const traced = await traceView(sql, resolve);
    const unknown = traced.sources.find(({ dataset }) => !dataset.securable)?.dataset;
    if (unknown)
      throw notFound(tableNamed(unknown.tableName ? parseName(unknown.tableName) : [unknown.name]));

    const select = ownSelectIn(sql);
    const base = select && (await resolve(select.from.name));
    const typed = select && base?.columns && typedFields(select.query, base.columns.fields, subject);
    const access = typed && accesses.get(base.id);
    // Whoever writes the query must be able to read its table, or replacing a view would borrow its owner's rights.
    if (access) requirePrivilege(access, 'SELECT');
    const selected =
      typed ?? traced.columns.map(([name = '']) => ({ name, type: Types.void, nullable: true }));
    const fields = named(selected, columns);
    // Both lists are in the order of the query, but only the typed one has a name for every expression.
    const placeOf = new Map(traced.columns.map((path, place) => [path, place]));
    const sources = traced.sources.map((source) => ({
      ...source,
      links: source.links.map((link) => ({
        ...link,
        target: link.target && [fields[placeOf.get(link.target) ?? -1]?.name ?? ''],
      })),
    }));
    return {
      definition: {
        fields,
        baseId: access?.securable.id ?? null,
        selected: access ? selected.map(({ name }) => name) : null,
      },
      sources,
      warnings: [...(access ? [] : [FOR_ENGINES]), ...traced.notes.map((note) => `${note}.`)],
    };
  }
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

function ownSelectIn(sql: string): { query: QuerySyntax; from: TableSyntax } | undefined {
  try {
    const query = queryOfView(sql);
    const from = query && onlyTableOf(query);
    return query && from?.kind === 'table' ? { query, from } : undefined;
  } catch (error) {
    if (error instanceof WeirError) return undefined;
    throw error;
  }
}

/** Undefined where it takes an engine: for one of its functions, or because the base is such a view. */
function typedFields(query: QuerySyntax, base: readonly Field[], subject: Subject): Field[] | undefined {
  if (base.every(({ type }) => type.kind === 'void')) return undefined;
  try {
    const checked = checkQuery(
      boundTo(query),
      [{ fields: base, restricted: false }],
      bindingsOf(subject, new Date()),
    );
    return asOneScan(checked) && fieldsOfQuery(checked);
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_FUNCTION', 'NOT_SUPPORTED')) return undefined;
    throw error;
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
