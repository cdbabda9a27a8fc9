import { Injectable } from '@nestjs/common';
import { sentence, type Finding } from '#lib/catalog';
import { FindingSources } from '#lib/catalog/internal';
import { isUnder, type Securable, type Subject } from '#lib/policy';
import { LineageVisibility, type VisibleNodes } from '../graph/visibility.js';
import type { Position } from '../graph/walk.js';
import { Escapes, type Escape } from './escapes.js';

/** Tells the stewards of a copy, or else those of its source, that it has escaped a mask or a row filter. */
@Injectable()
export class EscapeFindings {
  constructor(
    private readonly escapes: Escapes,
    private readonly visibility: LineageVisibility,
    findings: FindingSources,
  ) {
    findings.registered.push({ find: (subject, scope) => this.find(subject, scope) });
  }

  private async find(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    const escapes = await this.escapes.all();
    const visible = await this.visibility.withColumns(
      subject,
      escapes.flatMap(({ copy, source }) => [copy.id, source.id]),
    );
    const managed = ({ id }: Position): Securable | undefined => {
      const access = visible.accesses.get(id);
      return access?.manages && (!scope || isUnder(access.securable, scope.id))
        ? access.securable
        : undefined;
    };
    const found = new Map<string, Finding>();
    for (const escape of escapes) {
      const { kind, copy, source } = escape;
      const place = managed(copy) ? copy : source;
      const table = managed(place);
      if (!table) continue;
      const problem = problemOf(escape, visible);
      const namesNoColumns = kind === 'COLUMN MASK' && !copy.column;
      const finding: Finding = {
        kind: kind === 'COLUMN MASK' ? 'UNMASKED_COPY' : 'UNFILTERED_COPY',
        object: { kind: 'TABLE', fullName: table.fullName },
        policies: [],
        column: columnOf(place, visible),
        problem,
        message: namesNoColumns ? `${problem} Declare them with CREATE LINEAGE.` : problem,
      };
      found.set([kind, copy.id, copy.column, place.id].join(), finding);
    }
    return [...found.values()].sort((a, b) => a.message.localeCompare(b.message));
  }
}

function columnOf({ id, column }: Position, visible: VisibleNodes): string | null {
  return column ? visible.column(id, column) : null;
}

function problemOf({ kind, copy, source }: Escape, visible: VisibleNodes): string {
  const nameOf = (position: Position): string | undefined => {
    const [table, column] = [visible.node(position.id).name, columnOf(position, visible)];
    if (!table) return undefined;
    if (!position.column) return table;
    return column ? `${table}.${column}` : `a former column of ${table}`;
  };
  const hidden = 'a table that you may not see';
  const [made, from] = [nameOf(copy) ?? sentence(hidden), nameOf(source) ?? hidden];
  if (kind === 'ROW FILTER')
    return `${made} was made from rows of ${from}, and does not have the row filters that those rows have there.`;
  return copy.column
    ? `${made} was made from masked values of ${from}, and no mask covers it as well, for the same readers.`
    : `${made} may hold masked values of ${from}: its lineage names no columns.`;
}
