import { useMutation } from '@tanstack/react-query';
import { request, type Operation } from '../../api/client';
import { usePaged, type Connection } from '../../api/hooks';
import { csvLine } from '../../ui/csv';
import { downloadCsv } from '../../ui/download';
import { formatCount } from '../../ui/format';
import { notify, notifyOf } from '../../ui/notices';
import { Section } from '../../ui/page';
import { Callout, Empty } from '../../ui/states';
import { byPosition, PagedTable, type Column } from '../../ui/table';

const PAGE = 1000;
const MOST_ROWS = 100_000;

interface Paging {
  first?: number;
  after?: string | null | undefined;
}

interface ReportProps<Row, Variables> {
  title: string;
  about: string;
  operation: Operation<{ report: Connection<Row> & { warnings: readonly string[] } }, Variables>;
  variables: NoInfer<Variables>;
  columns: readonly Column<NoInfer<Row>>[];
  /** The file's columns, by heading. */
  csv: Record<string, (row: NoInfer<Row>) => string | null>;
}

export function Report<Row, Variables extends Paging>(props: ReportProps<Row, Variables>) {
  const { title, about, operation, variables, columns } = props;
  const rows = usePaged(operation, variables, (data) => data.report);
  const saving = useMutation({
    mutationFn: () => exportReport(props),
    onError: notifyOf,
  });
  return (
    <Section
      title={title}
      about={about}
      actions={
        Boolean(rows.data?.length) && (
          <button aria-busy={saving.isPending} disabled={saving.isPending} onClick={() => saving.mutate()}>
            Export CSV
          </button>
        )
      }
    >
      {rows.warnings.length > 0 && (
        <div className="stack padded">
          {rows.warnings.map((warning) => (
            <Callout key={warning} tone="warning">
              {warning}
            </Callout>
          ))}
        </div>
      )}
      <PagedTable
        label="Report"
        list={rows}
        keyOf={byPosition}
        empty={<Empty title="No access found">This covers what you manage or may audit.</Empty>}
        columns={columns}
      />
    </Section>
  );
}

/** Saves every row, not only those on the screen. */
async function exportReport<Row, Variables extends Paging>({
  operation,
  variables,
  csv,
}: ReportProps<Row, Variables>) {
  const lines: string[] = [];
  const warnings = new Set<string>();
  let after: string | null = null;
  do {
    const page: Variables = { ...variables, first: PAGE, after };
    const { report } = await request(operation, page);
    lines.push(...report.nodes.map((row) => csvLine(Object.values(csv).map((cell) => cell(row)))));
    for (const warning of report.warnings) warnings.add(warning);
    after = report.pageInfo.hasNextPage ? report.pageInfo.endCursor : null;
  } while (after && lines.length < MOST_ROWS);
  downloadCsv('weir-access.csv', [csvLine(Object.keys(csv)), ...lines]);
  if (after)
    warnings.add(
      `The file holds only the first ${formatCount(lines.length)} rows. Choose a catalog or a schema for the rest.`,
    );
  for (const warning of warnings) notify('warning', warning);
}
