import { useDeferredValue, useState, type ReactNode } from 'react';
import type { ColumnFieldsFragment } from '../api/generated';
import { useParams } from '../shell/address';
import { Field } from '../ui/form';
import { formatCount, pairText } from '../ui/format';
import './column-filter.css';

interface FilterProps {
  columns: readonly ColumnFieldsFragment[];
  children(shown: readonly ColumnFieldsFragment[]): ReactNode;
}

/** Narrows the columns to what is typed, or to the one that the address names. */
export function ColumnFilter({ columns, children }: FilterProps) {
  const [{ column: opened }, setParams] = useParams();
  const [typed, setTyped] = useState('');
  const text = useDeferredValue(typed).trim().toLowerCase();
  const shown = columns.filter((column) =>
    opened ? `${column.path}.`.startsWith(`${opened}.`) : holds(column, text),
  );
  const isNarrowed = Boolean(opened || text);
  const filterBy = (value: string) => {
    setTyped(value);
    if (opened) setParams({ column: null });
  };
  return (
    <>
      <div className="filters column-filter">
        <Field
          label="Filter columns"
          type="search"
          placeholder="Name, type, tag or comment"
          value={opened ?? typed}
          onChange={({ target }) => filterBy(target.value)}
        />
        <span className="muted" aria-live="polite">
          {isNarrowed && `${formatCount(shown.length)} of `}
          {formatCount(columns.length, 'column')}
        </span>
        {isNarrowed && <button onClick={() => filterBy('')}>Show all</button>}
      </div>
      {children(shown)}
    </>
  );
}

function holds({ path, type, comment, tags }: ColumnFieldsFragment, text: string): boolean {
  return [path, type, comment ?? '', ...tags.map(pairText)].some((each) => each.toLowerCase().includes(text));
}
