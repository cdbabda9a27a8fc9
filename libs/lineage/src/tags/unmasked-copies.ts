import { Injectable } from '@nestjs/common';
import { Findings, TableStore, type Finding, type RegisteredTable } from '#lib/catalog';
import { isUnder, maskedColumns, type Securable, type Subject } from '#lib/policy';
import { Database } from '#lib/store';
import { columnsOverlap } from '../datasets/dataset.js';
import { GraphMoves } from '../graph/moves.js';
import { Sights } from '../graph/sight.js';
import { positionKey, walk, type Position } from '../graph/walk.js';

const MASKED_SOURCES = `
  SELECT o.id FROM securables o JOIN securables s ON s.id = o.parent_id
  WHERE o.kind = 'TABLE' AND o.id IN (SELECT source_id FROM lineage_edges WHERE columns <> '[]')
    AND EXISTS (SELECT FROM policies WHERE kind = 'COLUMN MASK' AND securable_id IN (o.id, s.id, s.parent_id))`;

function maskedIn(table: RegisteredTable): string[] {
  return [table, ...table.sources].flatMap((governed) =>
    governed.policies.flatMap((policy) =>
      policy.kind === 'COLUMN MASK' ? maskedColumns(policy, governed).map(({ id }) => id) : [],
    ),
  );
}

/** Finds columns that hold the values of a masked column, unchanged, and have no mask themselves. */
@Injectable()
export class UnmaskedCopies {
  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly moves: GraphMoves,
    private readonly sights: Sights,
    findings: Findings,
  ) {
    findings.contribute((subject, scope) => this.find(subject, scope));
  }

  private async find(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    const copies = await this.copiesOfMasked();
    const sight = await this.sights.withColumns(
      subject,
      copies.flatMap(({ copy, origin }) => [copy.id, origin.id]),
    );
    const managed = [...sight.accesses.values()].filter(
      ({ manages, securable }) =>
        manages && securable.kind === 'TABLE' && (!scope || isUnder(securable, scope.id)),
    );
    const tables = await this.tables.getEach(managed.map(({ securable }) => securable));
    const masked = new Map(tables.map((table) => [table.securable.id, maskedIn(table)]));
    return copies.flatMap(({ copy, origin }): Finding[] => {
      const [name, column] = [sight.node(copy.id).name, sight.column(copy.id, copy.column ?? '')];
      if (
        !name ||
        !column ||
        (masked.get(copy.id)?.some((id) => columnsOverlap(id, copy.column ?? '')) ?? true)
      )
        return [];
      const sourceColumn = sight.column(origin.id, origin.column ?? '');
      const source = sourceColumn
        ? `the masked column ${sight.node(origin.id).name}.${sourceColumn}`
        : 'a masked column';
      const message = `${name}.${column} is a copy of ${source}, and no mask covers it.`;
      return [
        { kind: 'UNMASKED_COPY', object: { kind: 'TABLE', fullName: name }, policies: [], column, message },
      ];
    });
  }

  private async copiesOfMasked(): Promise<{ copy: Position; origin: Position }[]> {
    const ids = (await this.database.query<{ id: string }>(MASKED_SOURCES)).map(({ id }) => id);
    const start: Position[] = [];
    for await (const table of this.tables.inBatches(ids))
      for (const column of maskedIn(table)) start.push({ id: table.securable.id, column });
    const origins = new Map(start.map((position) => [positionKey(position), position]));
    const next = this.moves.ofColumns({ direction: 'DOWNSTREAM' });
    // A declared edge does not say how the column was derived, so it may well be a copy.
    const copying = async (frontier: readonly Position[]): ReturnType<typeof next> =>
      (await next(frontier)).filter(({ step }) => step.use === 'COPY' || step.evidence === 'DECLARED');
    const copies: { copy: Position; origin: Position }[] = [];
    for await (const level of walk(start, copying, Infinity)) {
      for (const { from, to } of level) {
        const origin = origins.get(positionKey(from));
        if (!to || !origin || origins.has(positionKey(to))) continue;
        origins.set(positionKey(to), origin);
        copies.push({ copy: to, origin });
      }
    }
    return copies;
  }
}
