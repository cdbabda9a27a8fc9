import {
  parseDataFlow,
  traceDataFlow,
  formatName,
  type ForeignStatement,
  type Name,
  type TableReference,
} from '#lib/sql';
import { nameAddress } from '../datasets/address.js';
import type { Dataset } from '../datasets/dataset.js';
import type { NamedLink } from './edge.js';

export interface SqlSource {
  readonly dataset: Dataset;
  readonly version: number | undefined;
  readonly links: NamedLink[];
}

export interface TracedSql {
  readonly sources: readonly SqlSource[];
  /** The columns that it writes. */
  readonly columns: readonly Name[];
  readonly notes: readonly string[];
}

const columnNamesOf = (dataset: Dataset | undefined): string[] | undefined =>
  dataset?.columns?.fields.map(({ name }) => name);

/** What SQL text reads to make `target`, or to make a view where there is none. Throws if it cannot be parsed. */
export async function traceSql(
  sql: string,
  resolve: (name: Name) => Promise<Dataset>,
  target?: Dataset,
): Promise<TracedSql> {
  const { statements, tableNames } = parseDataFlow(sql);
  const datasets = new Map<string, Dataset>();
  for (const name of tableNames)
    if (!datasets.has(formatName(name))) datasets.set(formatName(name), await resolve(name));

  // A lone statement is what made the commit, whatever its engine calls the table.
  const relevant: ForeignStatement[] = [];
  for (const statement of statements) {
    if (statements.length === 1 || (statement.target && (await resolve(statement.target)).id === target?.id))
      relevant.push(statement);
  }

  const sources = new Map<string, SqlSource>();
  const columns: Name[] = [];
  const notes = relevant.length === 0 ? ['No statement in the SQL writes this table'] : [];
  for (const statement of relevant) {
    const changed = target ?? (statement.target && (await resolve(statement.target)));
    const datasetOf = ({ name, isTarget }: TableReference): Dataset =>
      (isTarget ? changed : datasets.get(formatName(name)))!;
    const sourceOf = (reference: TableReference): SqlSource => {
      const dataset = datasetOf(reference);
      const version = reference.version ?? nameAddress(reference.name).version;
      const key = `${dataset.id} ${version}`;
      if (!sources.has(key)) sources.set(key, { dataset, version, links: [] });
      return sources.get(key)!;
    };
    const flow = traceDataFlow(statement, {
      columnsOf: (reference) => columnNamesOf(datasetOf(reference)),
      targetColumns: columnNamesOf(target),
    });
    for (const table of flow.tables) sourceOf(table);
    for (const { path: written, origins } of [...flow.columns, { path: null, origins: flow.rows }]) {
      if (written) columns.push(written);
      for (const { table, path, use, reveals } of origins)
        sourceOf(table).links.push({ source: path, target: written, use, reveals });
    }
    notes.push(...flow.notes);
  }
  return { sources: [...sources.values()], columns, notes };
}
