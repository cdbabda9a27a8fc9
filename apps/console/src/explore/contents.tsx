import { useState, type ReactNode } from 'react';
import { ViewDefinitionQuery, type ListedFragment } from '../api/generated';
import { useOperation, type Paged } from '../api/hooks';
import { NewFunction } from '../functions/editor';
import { mayCreateIn, NewSchema, RegisterTable } from '../start/create';
import { DroppedTables } from '../start/dropped-tables';
import { useDebounced } from '../ui/debounce';
import { Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { byPosition, PagedTable, Table, type Column } from '../ui/table';
import { ObjectLink, Snippet } from '../ui/values';
import { useFunctions, useSchemas, useTables, useViews, useVolumes, type Listing } from './children';
import { manages, type About } from './subject';
import { Tags } from './tags';

export function CatalogContents({ subject }: About) {
  return (
    <Contents
      title="Schemas"
      useList={useSchemas}
      name={subject.fullName}
      actions={<NewSchema subject={subject} />}
    />
  );
}

export function SchemaContents({ subject }: About) {
  const { fullName } = subject;
  return (
    <>
      <Contents
        title="Tables"
        useList={useTables}
        name={fullName}
        actions={<RegisterTable subject={subject} />}
      />
      <Contents title="Views" useList={useViews} name={fullName} optional />
      <Contents title="Volumes" useList={useVolumes} name={fullName} optional />
      <Contents
        title="Functions"
        useList={useFunctions}
        name={fullName}
        optional={!mayCreateIn(subject, 'CREATE FUNCTION')}
        actions={<NewFunction subject={subject} />}
      />
      {manages(subject) && <DroppedTables subject={subject} />}
    </>
  );
}

function Contents({
  title,
  useList,
  name,
  optional,
  actions,
}: {
  title: string;
  useList: Listing;
  name: string;
  optional?: boolean;
  actions?: ReactNode;
}) {
  const [filter, setFilter] = useState('');
  const settled = useDebounced(filter.trim());
  const list = useList(name, settled ? `*${settled}*` : undefined);
  if (optional && !filter && !settled && !list.error && !list.data?.length) return null;
  const label = `Filter ${title.toLowerCase()}`;
  return (
    <Section
      title={title}
      actions={
        <>
          <input
            aria-label={label}
            placeholder={label}
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
          {actions}
        </>
      }
    >
      <Listed
        label={title}
        list={list}
        empty={<Empty title={settled ? 'No name matches' : 'None that you may see'} />}
      />
    </Section>
  );
}

const TAGS: Column<ListedFragment> = [
  'Tags',
  (item) => (
    <div className="row">
      <Tags tags={item.tags} />
    </div>
  ),
];

export function Listed({
  takesTags = true,
  ...props
}: {
  label: string;
  list: Paged<ListedFragment>;
  empty: ReactNode;
  takesTags?: boolean;
}) {
  return (
    <PagedTable
      {...props}
      columns={[
        ['Name', (item) => <ObjectLink to={item}>{item.name}</ObjectLink>],
        ['Owner', (item) => item.owner],
        ...(takesTags ? [TAGS] : []),
        ['Comment', (item) => <span className="muted">{item.comment}</span>],
      ]}
    />
  );
}

export function ViewDefinition({ subject }: About) {
  return (
    <Loaded query={useOperation(ViewDefinitionQuery, { name: subject.fullName })}>
      {({ view }) => (
        <Section title="Definition">
          {view?.definition?.sql && (
            <div className="padded">
              <Snippet label="the query" text={view.definition.sql} />
            </div>
          )}
          <Table
            label="Columns"
            items={view?.definition?.columns ?? []}
            keyOf={byPosition}
            empty={<Empty title="Its columns are not known" />}
            columns={[
              ['Column', (column) => <strong>{column.name}</strong>],
              ['Type', (column) => <code>{column.type}</code>],
            ]}
          />
        </Section>
      )}
    </Loaded>
  );
}
