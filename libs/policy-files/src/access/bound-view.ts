import { expressionsIn, type Syntax, type TableSyntax } from '#lib/expr';
import { queryOfView, sourcesByMention, type BoundView, type Source } from '#lib/query';
import { remembered } from '../state/grouped.js';
import type { World } from '../state/world.js';

/** A view as a real read binds it, with its tables numbered in the order of `World.tablesBehind`. */
export interface WholeView {
  readonly view: BoundView;
  /** Of it and of every view under it. */
  readonly expressions: readonly Syntax[];
  /** Those that choose a table's version. */
  readonly times: readonly Syntax[];
  /** It asks for a table's version, whose columns the catalog does not keep. */
  readonly readsPast: boolean;
  /** It reads a change feed, or a version with a column that the table no longer has. */
  readonly readsOtherColumns: boolean;
}

/** Of a view that Weir can run. Undefined where the state lacks the text of one of its layers. */
export function wholeViewOf(world: World, id: string): WholeView | undefined {
  if (!world.hasTextOf(id)) return undefined;
  const tableIds = world.tablesBehind(id);
  const bound = new Map<string, BoundView>();
  const times: Syntax[] = [];
  let [readsPast, readsOtherColumns] = [false, false];
  const bind = (viewId: string): BoundView =>
    remembered(bound, viewId, () => {
      const row = world.viewRow(viewId)!;
      const query = queryOfView(row.query!.sql, row.query!.functions)!;
      const sources = new Map<TableSyntax, Source>();
      for (const [mention, source] of sourcesByMention(query, row.sources!)) {
        const table = world.tableRow(source.id);
        if (mention.kind === 'changes' || mention.asOf) {
          const isGone = (name: string): boolean => !table?.fields.some((field) => field.name === name);
          readsPast = true;
          for (const point of mention.kind === 'table' ? [mention.asOf] : [mention.from, mention.to])
            if (point && 'timestamp' in point) times.push(point.timestamp);
          readsOtherColumns ||= source.columns?.some(isGone) ?? false;
        }
        sources.set(
          mention,
          table
            ? { ...source, kind: 'table', table: tableIds.indexOf(table.id) }
            : { ...source, kind: 'view', view: bind(source.id) },
        );
      }
      return { ...row.query!, query, sources };
    });
  const view = bind(id);
  const expressions = [...[...bound.values()].flatMap(({ query }) => expressionsIn(query)), ...times];
  return { view, expressions, times, readsPast, readsOtherColumns };
}
