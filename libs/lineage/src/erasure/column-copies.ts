import { Injectable } from '@nestjs/common';
import { TableStore } from '#lib/catalog';
import { GraphMoves } from '../graph/moves.js';
import { positionKey, walk, type Moves, type Position } from '../graph/walk.js';

export interface TableColumn {
  readonly tableId: string;
  readonly columnId: string;
}

export interface ColumnDescendants {
  /** Weir itself wrote these, unchanged at every step. */
  readonly copies: TableColumn[];
  /** Computed from them, or copied on someone else's word. */
  readonly derived: TableColumn[];
  /** What got such a copy and is not a registered table now. */
  readonly formerTableIds: string[];
}

/** Where a column's values have gone. It checks no access. */
@Injectable()
export class ColumnCopies {
  constructor(
    private readonly moves: GraphMoves,
    private readonly tables: TableStore,
  ) {}

  /** Columns of registered tables at any depth, without those given. Call it inside a read. */
  async of(columns: readonly TableColumn[]): Promise<ColumnDescendants> {
    const start = columns.map(({ tableId, columnId }) => ({ id: tableId, column: columnId }));
    const byWeir = this.moves.ofColumns({ direction: 'DOWNSTREAM', evidence: ['WEIR'] });
    // A link from a field inside the column, or from a struct around it, carries some other value.
    const copies = await reached(start, async (frontier) =>
      (await byWeir(frontier)).filter(
        ({ step, from }) => step.use === 'COPY' && step.sourceColumn === from.column,
      ),
    );
    const all = await reached(start, this.moves.ofColumns({ direction: 'DOWNSTREAM' }));
    const tables = await this.tables.byIds([...new Set([...all.values()].map(({ id }) => id))]);
    const known = new Map(tables.map((table) => [table.securable.id, table.columns]));
    const inTables = (positions: Iterable<Position>): TableColumn[] =>
      [...positions].flatMap(({ id, column: columnId = '' }) =>
        known.get(id)?.some((column) => column.id === columnId) ? { tableId: id, columnId } : [],
      );
    return {
      copies: inTables(copies.values()),
      formerTableIds: [...new Set([...copies.values()].map(({ id }) => id))].filter((id) => !known.has(id)),
      derived: inTables([...all].flatMap(([key, position]) => (copies.has(key) ? [] : position))),
    };
  }
}

async function reached(start: readonly Position[], moves: Moves): Promise<Map<string, Position>> {
  const found = new Map<string, Position>();
  for await (const level of walk(start, moves, Infinity))
    for (const { to } of level) if (to) found.set(positionKey(to), to);
  for (const position of start) found.delete(positionKey(position));
  return found;
}
