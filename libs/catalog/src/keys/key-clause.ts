import type { KeyInfo } from './key-reader.js';

// Always in backticks, where Databricks' SQLAlchemy dialect looks for the names.
const quoted = (name: string): string => `\`${name.replaceAll('`', '``')}\``;

/** The key as it follows CONSTRAINT and its name. */
export function keyClause({ columns, timeseries, references, rely }: KeyInfo): string {
  const own = columns
    .map((name) => quoted(name) + (timeseries.includes(name) ? ' TIMESERIES' : ''))
    .join(', ');
  const clause = references
    ? `FOREIGN KEY (${own}) REFERENCES ${references.table.map(quoted).join('.')} (${references.columns.map(quoted).join(', ')})`
    : `PRIMARY KEY (${own})`;
  return rely ? `${clause} RELY` : clause;
}
