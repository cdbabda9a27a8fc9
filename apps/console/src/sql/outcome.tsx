import { Download, Terminal } from 'lucide-react';
import { useState } from 'react';
import { formatCount } from '../ui/format';
import { Section } from '../ui/page';
import { Callout, Empty } from '../ui/states';
import { byPosition, Table, type Column } from '../ui/table';
import { downloadAsCsv, downloadAsJsonLines } from './files';
import { textOf, type Result, type Row } from './result';
import type { Run } from './run';

const ROWS_AT_ONCE = 200;
const MOST_SHOWN_CHARACTERS = 2000;

export function Outcome({ run }: { run: Run }) {
  switch (run.state) {
    case 'idle':
      return (
        <div className="card">
          <Empty title="Nothing has run yet" icon={<Terminal />}>
            Statements run in order, and stop at the first that fails. You get the rows of the last one.
          </Empty>
        </div>
      );
    case 'running':
      return <Callout>Running…</Callout>;
    case 'cancelled':
      return <Callout tone="warning">Cancelled. What had already been changed stays changed.</Callout>;
    case 'failed':
      return <Callout tone="danger">{run.error.message}</Callout>;
    case 'done':
      return <Done {...run} />;
  }
}

function Done({ result, seconds }: { result: Result; seconds: number }) {
  const { columns, rows, warnings, failures, isCut } = result;
  const time = `${seconds.toFixed(2)} s`;
  return (
    <>
      {failures.map((failure, index) => (
        <Callout key={index} tone="danger">
          {failure}
        </Callout>
      ))}
      {warnings.map((warning, index) => (
        <Callout key={index} tone="warning">
          {warning}
        </Callout>
      ))}
      {isCut && (
        <Callout tone="warning">
          The result is cut after {formatCount(rows.length, 'row')}, here and in the downloads, and the
          statement was stopped there. Narrow it, or use <code>weir sql</code> for all of it.
        </Callout>
      )}
      {columns.length > 0 ? (
        <Rows
          result={result}
          about={`${isCut ? 'The first ' : ''}${formatCount(rows.length, 'row')} in ${time}`}
        />
      ) : (
        failures.length === 0 && <Callout tone="good">Done in {time}</Callout>
      )}
    </>
  );
}

function Rows({ result, about }: { result: Result; about: string }) {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const { columns, rows } = result;
  return (
    <Section
      title="Result"
      about={about}
      actions={
        <>
          <button aria-label="Download CSV" onClick={() => downloadAsCsv(result)}>
            <Download /> CSV
          </button>
          <button aria-label="Download JSON lines" onClick={() => downloadAsJsonLines(result)}>
            <Download /> JSON lines
          </button>
        </>
      }
    >
      <div className="sql-rows">
        <Table
          label="Rows"
          items={rows.slice(0, shown)}
          keyOf={byPosition}
          empty={<Empty title="No rows" />}
          columns={columns.map((name, index): Column<Row> => [
            name || ' ',
            (row) => <Cell cell={row[index]} />,
          ])}
        />
      </div>
      {rows.length > shown && (
        <button className="more quiet" onClick={() => setShown(shown + ROWS_AT_ONCE)}>
          Showing {formatCount(shown)} of {formatCount(rows.length)}. Show more
        </button>
      )}
    </Section>
  );
}

function Cell({ cell = 'null' }: { cell: string | undefined }) {
  if (cell === 'null') return <em className="muted">NULL</em>;
  const text = textOf(cell);
  return (
    <div>
      {text.slice(0, MOST_SHOWN_CHARACTERS)}
      {text.length > MOST_SHOWN_CHARACTERS && <em className="muted">… The downloads have all of it.</em>}
    </div>
  );
}
