import { Injectable } from '@nestjs/common';
import type { SystemTable } from '#lib/access';
import { type Expr, Types } from '#lib/expr';
import { type EndMatch, FlowListing, type LineageEdge } from '#lib/lineage';
import { count, text, time } from '#lib/query';
import { type Name, parseName } from '#lib/sql';
import { ANY_NAME, type NameMatch } from '#lib/store';
import { type Columns, columnName, day, defineTable, nulls } from '../definition.js';
import { inLowerCase, namesWhere, narrower, timesWhere } from '../narrowing.js';

type Side = 'source' | 'target';

const TIME_COLUMNS = ['event_time', 'event_date'];
const LEVELS = ['catalog', 'schema', 'name'];

const nameColumnsOf = (side: Side): string[] =>
  ['full_name', ...LEVELS].map((part) => `${side}_table_${part}`);

/** What full names say of the name at one level. A backtick can hide a dot, so it says nothing. */
function atLevel(full: NameMatch, level: number): NameMatch {
  if (('names' in full ? full.names : [full.prefix]).some((name) => name.includes('`'))) return ANY_NAME;
  if ('names' in full) return { names: full.names.flatMap((name) => name.split('.')[level] ?? []) };
  const parts = full.prefix.split('.');
  return level < parts.length - 1 ? { names: [parts[level]!] } : { prefix: parts[level] ?? '' };
}

function endWhere(where: Expr, side: Side): EndMatch {
  const [full, ...levels] = nameColumnsOf(side).map((column) => inLowerCase(namesWhere(where, [column])));
  const at = (level: number): NameMatch => narrower(levels[level]!, atLevel(full!, level));
  return [at(0), at(1), at(2)];
}

function endColumns(side: Side, ofColumns: boolean): Columns<LineageEdge> {
  const fullName = ({ [side]: { kind, name } }: LineageEdge): string | null =>
    kind === 'TABLE' || kind === 'VIEW' ? name : null;
  const partsOf = (name: string | null): Name => (name === null ? [] : parseName(name));
  return {
    [`${side}_table_full_name`]: text(fullName),
    ...Object.fromEntries(
      LEVELS.map((part, level) => [
        `${side}_table_${part}`,
        text((edge: LineageEdge) => partsOf(fullName(edge))[level]),
      ]),
    ),
    [`${side}_path`]: text(({ [side]: { kind, name } }: LineageEdge) => (kind === 'PATH' ? name : null)),
    [`${side}_type`]: text((edge: LineageEdge) => edge[side].kind),
    ...(ofColumns && { [`${side}_column_name`]: columnName((edge: LineageEdge) => edge[`${side}Column`]) }),
  };
}

@Injectable()
export class LineageTables {
  constructor(private readonly flows: FlowListing) {}

  define(): Record<'table_lineage' | 'column_lineage', SystemTable> {
    return { table_lineage: this.tableOf(false), column_lineage: this.tableOf(true) };
  }

  private tableOf(ofColumns: boolean): SystemTable {
    return defineTable<LineageEdge>(
      {
        nameColumns: [...nameColumnsOf('source'), ...nameColumnsOf('target')],
        timeColumns: TIME_COLUMNS,
        items: (caller, { where }) =>
          this.flows.list(caller, {
            source: endWhere(where, 'source'),
            target: endWhere(where, 'target'),
            ...timesWhere(where, TIME_COLUMNS),
            ofColumns,
          }),
      },
      {
        ...nulls(Types.string, 'account_id', 'metastore_id', 'workspace_id'),
        entity_type: text(({ job }) => (job === null ? null : 'JOB')),
        entity_id: text(({ job }) => job),
        ...nulls(Types.string, 'entity_run_id'),
        ...endColumns('source', ofColumns),
        ...endColumns('target', ofColumns),
        created_by: text(({ reportedBy }) => reportedBy),
        event_time: time((edge) => edge.time),
        event_date: day((edge) => edge.time),
        ...nulls(Types.string, 'record_id', 'event_id', 'statement_id'),
        source_name: text(({ source }) => source.name),
        target_name: text(({ target }) => target.name),
        source_version: count(({ sourceVersion }) => sourceVersion),
        target_version: count(({ targetVersion }) => targetVersion),
        evidence: text(({ evidence }) => evidence),
        ...(ofColumns && { column_use: text(({ use }: LineageEdge) => use) }),
      },
    );
  }
}
