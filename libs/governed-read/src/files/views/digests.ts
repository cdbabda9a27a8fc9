import { hash } from 'node:crypto';
import type { AdmittedQuery } from '#lib/access';
import type { BoundQuery, Source } from '#lib/query';

/** Of plain data, such as a query's tree. JSON alone has no bigint, and one spelling for several floats. */
export function digestOf(data: unknown): string {
  const exact = (_key: string, value: unknown): unknown => {
    if (typeof value === 'bigint') return { bigint: String(value) };
    if (Object.is(value, -0)) return { float: '-0' };
    return typeof value === 'number' && !Number.isFinite(value) ? { float: String(value) } : value;
  };
  return hash('sha256', JSON.stringify(data, exact));
}

/** Changes when a view that the query reaches is replaced. It is the same for all readers, and after a rename. */
export function definitionOf({ bound, tables }: AdmittedQuery): string {
  const known = new Map<BoundQuery, string>();
  const ofSource = (source: Source): string => {
    if (source.kind === 'table') return tables[source.table]!.admitted.table.securable.id;
    const { view } = source;
    const { query, fields, selected, sources } = view;
    if (!known.has(view)) {
      const read = Array.from(sources.values(), (each) => [ofSource(each), each.columns]);
      known.set(view, digestOf([query, fields.map(({ name }) => name), selected, read]));
    }
    return known.get(view)!;
  };
  return digestOf(Array.from(bound.sources.values(), ofSource));
}
