import type { RegisteredTable } from '#lib/catalog';
import type { Field } from '#lib/expr';
import { formatName, type ColumnUse } from '#lib/sql';
import { displayUrl } from '#lib/storage';

export type { ColumnUse };

export interface TableInput {
  /** Those of the version that was read, which the table may have lost since. */
  readonly fields: readonly Field[];
  readonly table: RegisteredTable;
  readonly version: number;
  /** It was read through a view, and the writer may not know of it. */
  readonly hidden?: boolean;
}

export interface ColumnOrigin {
  readonly input: TableInput;
  readonly columnId: string;
  readonly path: readonly string[];
  readonly use: ColumnUse;
  /** The writer got it through a mask. */
  readonly masked: boolean;
  /** As in `Usage`. Also false where what the writer got shows nothing that any mask on the column withholds. */
  readonly reveals?: boolean | undefined;
}

export interface ColumnFlow {
  /** A path in the written table. It is empty where the source chose whole rows. */
  readonly target: readonly string[];
  readonly source: ColumnOrigin;
}

/** Where a write's data came from. */
export interface Provenance {
  readonly tables: readonly TableInput[];
  /** Files and folders outside the catalog, as URLs. */
  readonly locations: readonly string[];
  readonly columns: readonly ColumnFlow[];
}

export const NO_SOURCE: Provenance = { tables: [], locations: [], columns: [] };

export const hasSource = ({ tables, locations }: Provenance): boolean => tables.length + locations.length > 0;

const nameOf = ({ table, version }: TableInput): string => `${table.securable.fullName}@${version}`;

/** The `lineage` key of a commit. It leaves out the statement, whose text can quote personal data. */
export function lineageKeyOf({ tables, locations, columns }: Provenance): object | undefined {
  const named = tables.filter(({ hidden }) => !hidden);
  const inputs = [...new Set([...named.map(nameOf), ...locations.map(displayUrl)])];
  if (inputs.length === 0) return undefined;
  return {
    inputs,
    columns: columns
      .filter(({ source }) => !source.input.hidden)
      .map(({ target, source }) => ({
        column: target.length > 0 ? formatName(target) : null,
        input: nameOf(source.input),
        inputColumn: formatName(source.path),
        use: source.use,
        reveals: source.reveals,
      })),
  };
}
