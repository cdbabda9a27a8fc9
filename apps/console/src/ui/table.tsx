import type { ReactNode } from 'react';
import type { Paged } from '../api/hooks';
import { Loaded } from './states';

/** A heading and its cell. An empty heading marks the row's actions. */
export type Column<Item> = readonly [heading: string, cell: (item: Item) => ReactNode];

interface TableProps<Item> {
  label: string;
  columns: readonly Column<Item>[];
  empty?: ReactNode;
  /** Keeps a row's open dialog with its item when the list changes. By default, the item's content. */
  keyOf?: (item: Item, index: number) => string | number;
}

export function Table<Item>({
  label,
  columns,
  items,
  empty,
  keyOf,
}: TableProps<Item> & { items: readonly Item[] }) {
  if (items.length === 0) return empty;
  return (
    <div className="scroller" tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(([heading], index) => (
              <th key={index} scope="col">
                {heading || <span className="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item, row) => (
            <tr key={keyOf ? keyOf(item, row) : JSON.stringify(item)}>
              {columns.map(([heading, cell], index) => (
                <td key={index} className={heading ? undefined : 'actions'}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export const byPosition = (_: unknown, index: number) => index;

export function PagedTable<Item>({ list, ...table }: TableProps<Item> & { list: Paged<Item> }) {
  return (
    <Loaded query={list}>
      {(items) => (
        <>
          <Table {...table} items={items} />
          <More list={list} />
        </>
      )}
    </Loaded>
  );
}

export function More({ list, label = 'Show more' }: { list: Paged<unknown>; label?: string }) {
  if (!list.hasMore) return null;
  return (
    <button type="button" className="more quiet" aria-busy={list.isFetching} onClick={list.loadMore}>
      {label}
    </button>
  );
}
