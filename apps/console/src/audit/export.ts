import { request } from '../api/client';
import { AuditQuery, type AuditQueryVariables, type EntryFragment } from '../api/generated';
import { csvLine } from '../ui/csv';
import { downloadCsv } from '../ui/download';
import { formatCount } from '../ui/format';
import { notify } from '../ui/notices';
import { describeColumns } from './columns';

const PAGE = 1000;
const MOST_ENTRIES = 100_000;

const json = (value: unknown): string | null => (value === null ? null : JSON.stringify(value));

const COLUMNS: Record<string, (entry: EntryFragment) => string | null | undefined> = {
  time: (entry) => entry.time,
  principal: (entry) => entry.principal,
  on_behalf_of: (entry) => entry.onBehalfOf,
  action: (entry) => entry.action,
  object_kind: (entry) => entry.object?.kind,
  object: (entry) => entry.object?.name,
  outcome: (entry) => entry.outcome,
  reason: (entry) => entry.reason,
  door: (entry) => entry.door,
  version: (entry) => entry.version,
  columns: describeColumns,
  rows: (entry) => entry.rows,
  bytes: (entry) => entry.bytes,
  statement: (entry) => entry.statement,
  predicate: (entry) => entry.predicate,
  before: (entry) => json(entry.before),
  after: (entry) => json(entry.after),
  request_id: (entry) => entry.requestId,
};

/** Saves every entry that matches, not only those on the screen. */
export async function exportAudit(filters: AuditQueryVariables): Promise<void> {
  const lines: string[] = [];
  const warnings = new Set<string>();
  let after: string | null = null;
  do {
    const { audit }: AuditQuery = await request(AuditQuery, { ...filters, first: PAGE, after });
    lines.push(...audit.nodes.map((entry) => csvLine(Object.values(COLUMNS).map((cell) => cell(entry)))));
    for (const warning of audit.warnings) warnings.add(warning);
    after = audit.pageInfo.hasNextPage ? audit.pageInfo.endCursor : null;
  } while (after && lines.length < MOST_ENTRIES);
  downloadCsv('weir-audit.csv', [csvLine(Object.keys(COLUMNS)), ...lines]);
  for (const warning of warnings) notify('warning', `About the file: ${warning}`);
  if (after)
    notify(
      'warning',
      `The file holds only the newest ${formatCount(lines.length)} entries. Narrow the dates for the rest.`,
    );
}
