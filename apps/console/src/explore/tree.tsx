import { ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import type { ListedFragment } from '../api/generated';
import type { Paged } from '../api/hooks';
import { addressOfObject, useParams } from '../shell/address';
import { Loaded } from '../ui/states';
import { More } from '../ui/table';
import { KindIcon } from '../ui/values';
import { useCatalogs, useFunctions, useSchemas, useTables, useViews, useVolumes } from './children';

/** Each level is asked for when it is opened, one page at a time. */
export function Tree() {
  return (
    <nav className="tree" aria-label="Catalogs">
      <Level lists={[useCatalogs()]} />
    </nav>
  );
}

function InCatalog({ name }: { name: string }) {
  return <Level lists={[useSchemas(name)]} />;
}

function InSchema({ name }: { name: string }) {
  return <Level lists={[useTables(name), useViews(name), useVolumes(name), useFunctions(name)]} />;
}

function Level({ lists }: { lists: Paged<ListedFragment>[] }) {
  if (lists.every(({ data }) => data?.length === 0)) return <small>Nothing that you may see</small>;
  const awaited = lists.find(({ data, error }) => !data || error);
  if (awaited) return <Loaded query={awaited}>{() => null}</Loaded>;
  return lists.map((list, index) => (
    <div key={index}>
      <ul>
        {list.data?.map((item) => (
          <Branch key={item.fullName} item={item} />
        ))}
      </ul>
      <More list={list} />
    </div>
  ));
}

function Branch({ item }: { item: ListedFragment }) {
  const [{ kind, name = '', tab }] = useParams();
  const isCurrent = name === item.fullName && kind === item.kind.toLowerCase();
  const leadsThere = isCurrent || name.startsWith(`${item.fullName}.`);
  const [state, setState] = useState({ name, isOpen: leadsThere });
  if (state.name !== name) setState({ name, isOpen: state.isOpen || leadsThere });
  const Inside = item.kind === 'CATALOG' ? InCatalog : item.kind === 'SCHEMA' ? InSchema : undefined;
  return (
    <li>
      <div className="branch">
        {Inside && (
          <button
            className="icon"
            aria-label={`Contents of ${item.name}`}
            aria-expanded={state.isOpen}
            onClick={() => setState({ name, isOpen: !state.isOpen })}
          >
            <ChevronRight />
          </button>
        )}
        <Link
          href={addressOfObject(item, { tab })}
          title={item.name}
          aria-current={isCurrent ? 'page' : undefined}
        >
          <KindIcon kind={item.kind} />
          <span>{item.name}</span>
        </Link>
      </div>
      {Inside && state.isOpen && (
        <div className="inside">
          <Inside name={item.fullName} />
        </div>
      )}
    </li>
  );
}
