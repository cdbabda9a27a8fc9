import { Minus, Plus } from 'lucide-react';
import { useMemo, useState } from 'react';
import {
  ColumnsQuery,
  LineageQuery,
  ViewDefinitionQuery,
  type DatasetFragment,
  type FlowFragment,
  type LineageDirection,
} from '../api/generated';
import { useOperation, usePaged } from '../api/hooks';
import type { About, Subject } from '../explore/subject';
import { useParams } from '../shell/address';
import { Check, Select } from '../ui/form';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { More } from '../ui/table';
import { Evidence } from './evidence';
import { Graph } from './graph';
import { Impact } from './impact';
import { arrowIdOf } from './layout';

const FIRST_LEVELS = 2;
const MOST_LEVELS = 100;

export default function LineageTab({ subject }: About) {
  const [{ column, indirect }, setParams] = useParams();
  const [selected, select] = useState<string>();
  const [up, down] = [useSide(subject, 'UPSTREAM'), useSide(subject, 'DOWNSTREAM')];
  const start = useMemo(
    (): DatasetFragment => ({
      id: subject.id,
      kind: subject.kind === 'VIEW' ? 'VIEW' : 'TABLE',
      name: subject.fullName,
      owner: subject.owner,
    }),
    [subject],
  );
  const flows = useMemo(
    () => up.list.data && down.list.data && distinct([...up.list.data, ...down.list.data]),
    [up.list.data, down.list.data],
  );
  const picked = flows?.filter((flow) => arrowIdOf(flow) === selected) ?? [];
  const query = {
    data: flows,
    error: up.list.error ?? down.list.error,
    refetch: () => [up.list.refetch(), down.list.refetch()],
  };
  return (
    <>
      <div className="filters">
        <Select
          label="Trace"
          value={column ?? ''}
          options={[['', 'All columns'], ...useColumnNames(subject).map((name) => [name, name] as const)]}
          onChange={({ target }) => setParams({ column: target.value })}
        />
        {column && (
          <Check
            label="Also where it only filters or joins"
            checked={Boolean(indirect)}
            onChange={({ target }) => setParams({ indirect: target.checked ? 'yes' : null })}
          />
        )}
        <Levels {...up} />
        <Levels {...down} />
      </div>
      <Loaded query={query}>
        {(all) => (
          <>
            <div className="card">
              <Graph start={start} flows={all} selected={selected} onSelect={select} />
              <More list={up.list} label="Draw more upstream edges" />
              <More list={down.list} label="Draw more downstream edges" />
            </div>
            <Section
              title="Evidence"
              about="Only what Weir ran itself is first-hand. Click an edge to see its evidence alone."
              actions={picked.length > 0 && <button onClick={() => select(undefined)}>Show all</button>}
            >
              <Evidence flows={picked.length > 0 ? picked : all} />
            </Section>
          </>
        )}
      </Loaded>
      <Impact name={subject.fullName} column={column} />
    </>
  );
}

function useSide({ fullName: name }: Subject, direction: LineageDirection) {
  const side = direction.toLowerCase();
  const [{ column, indirect, [side]: levels }, setParams] = useParams();
  const depth = Math.min(Math.max(Math.trunc(Number(levels)) || FIRST_LEVELS, 1), MOST_LEVELS);
  const list = usePaged(
    LineageQuery,
    { name, direction, depth, column, indirect: Boolean(column && indirect) },
    edgesIn,
    { steady: true },
  );
  return { side, depth, list, setDepth: (next: number) => setParams({ [side]: String(next) }) };
}

const edgesIn = ({ lineage }: LineageQuery) => ({ nodes: lineage.edges, pageInfo: lineage.pageInfo });

/** An edge in a circle is found in both directions. */
function distinct(flows: FlowFragment[]): FlowFragment[] {
  return [...new Map(flows.map((flow) => [JSON.stringify({ ...flow, depth: 0 }), flow])).values()];
}

function useColumnNames({ kind, fullName: name }: Subject): string[] {
  const table = useOperation(ColumnsQuery, { name }, { enabled: kind === 'TABLE' }).data?.table;
  const view = useOperation(ViewDefinitionQuery, { name }, { enabled: kind === 'VIEW' }).data?.view;
  return (
    view?.definition?.columns.map((column) => column.name) ??
    (table?.allColumns ?? []).map(({ path }) => path)
  );
}

function Levels({ side, depth, list, setDepth }: ReturnType<typeof useSide>) {
  const mayGoOn = depth < MOST_LEVELS && (list.isFetching || list.data?.some((flow) => flow.depth >= depth));
  return (
    <div className="stepper" role="group" aria-label={`Levels ${side}`}>
      <button
        className="icon"
        aria-label={`Fewer levels ${side}`}
        disabled={depth <= 1}
        onClick={() => setDepth(depth - 1)}
      >
        <Minus />
      </button>
      {depth} {side}
      <button
        className="icon"
        aria-label={`More levels ${side}`}
        disabled={!mayGoOn}
        onClick={() => setDepth(depth + 1)}
      >
        <Plus />
      </button>
    </div>
  );
}
