import { Minus, Plus } from 'lucide-react';
import { useMemo } from 'react';
import { LineageGapsQuery, LineageQuery, type LineageDirection } from '../api/generated';
import { useOperation, usePaged } from '../api/hooks';
import type { Subject } from '../explore/subject';
import { useParams } from '../shell/address';
import { formatCount } from '../ui/format';
import { Callout } from '../ui/states';

const FIRST_LEVELS = 2;
const MOST_LEVELS = 100;
const MOST_WITHOUT_COLUMNS = 500;

type Side = ReturnType<typeof useSide>;

/** The graph in one direction, as deep as the address says. */
export function useSide({ fullName: name }: Subject, direction: LineageDirection) {
  const side = direction.toLowerCase();
  const [{ column, indirect, [side]: levels }, setParams] = useParams();
  const depth = Math.min(Math.max(Math.trunc(Number(levels)) || FIRST_LEVELS, 1), MOST_LEVELS);
  const walk = { name, direction, depth, column, indirect: Boolean(column && indirect) };
  const list = usePaged(LineageQuery, walk, edgesIn, { steady: true });
  const gaps = useOperation(LineageGapsQuery, walk);
  const found = gaps.data?.lineageGaps;
  return {
    side,
    depth,
    list,
    gaps,
    isCut: Boolean(found?.cutOff.length),
    cutOff: useMemo(() => new Set(found?.cutOff.map(({ id }) => id)), [found]),
    withoutColumns: useMemo(() => found?.withoutColumns.slice(0, MOST_WITHOUT_COLUMNS) ?? [], [found]),
    setDepth: (next: number) => setParams({ [side]: String(next) }),
  };
}

const edgesIn = ({ lineage }: LineageQuery) => ({ nodes: lineage.edges, pageInfo: lineage.pageInfo });

export function Levels({ side, depth, gaps, isCut, setDepth }: Side) {
  const mayGoOn = depth < MOST_LEVELS && (isCut || !gaps.data);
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

/** Says where the graph stops although the data's way does not. */
export function Gaps({ side, depth, gaps, isCut, withoutColumns }: Side) {
  if (gaps.error)
    return (
      <Callout tone="warning">
        Weir cannot tell whether it goes on {side}. {gaps.error.message}
      </Callout>
    );
  const unknown = gaps.data?.lineageGaps.withoutColumns.length ?? 0;
  return (
    <>
      {isCut && (
        <Callout>
          It goes on {side} beyond {formatCount(depth, 'level')}.
        </Callout>
      )}
      {unknown > 0 && (
        <Callout tone="warning">
          The column may go on {side} along {formatCount(unknown, 'dashed edge')}, for which no columns are
          known.
          {unknown > withoutColumns.length && ` Only ${withoutColumns.length} are drawn.`}
        </Callout>
      )}
    </>
  );
}
