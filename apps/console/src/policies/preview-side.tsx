import { useQuery } from '@tanstack/react-query';
import { EyeOff } from 'lucide-react';
import type { ComponentProps } from 'react';
import { Link } from 'wouter';
import { MaskResults } from '../access/access-tab';
import { hasCode, request, runSql, type Rows } from '../api/client';
import { PreviewLimitsQuery, ScanPlanQuery } from '../api/generated';
import { ONCE } from '../api/hooks';
import type { About } from '../explore/subject';
import { addressOfObject, partsOf, quoted, unquoted } from '../shell/address';
import { ErrorNote } from '../ui/error-note';
import { formatCount } from '../ui/format';
import { Facts, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { byPosition, Table, type Column } from '../ui/table';
import { usePolicies } from './policies-tab';
import { LimitNote, type Limit } from './preview-limit';

const ROWS = 20;

interface SideProps extends About {
  principal: string;
  where: string | undefined;
  /** Each run asks the server anew. */
  run: number;
  runAgain(): void;
}

async function rowsFor(table: string, principal: string, where: string | undefined, signal: AbortSignal) {
  // One row more than is shown tells whether the result is cut.
  const sql = `PREVIEW FOR ${quoted(principal)} SELECT * FROM ${table} ${where ? `WHERE (${where}\n) ` : ''}LIMIT ${ROWS + 1}`;
  const result = await runSql(sql, signal);
  if (!result.warnings?.length) return { ...result, limits: [] };
  const { previewLimits } = await request(PreviewLimitsQuery, { table, principal }, signal);
  return { ...result, limits: previewLimits };
}

export function Side({ subject, principal, where, run, runAgain }: SideProps) {
  const table = subject.fullName;
  const policies = usePolicies(subject).data ?? [];
  const plan = useQuery({
    queryKey: [ScanPlanQuery, table, principal, where, run],
    queryFn: ({ signal }) => request(ScanPlanQuery, { table, principal, where }, signal),
    ...ONCE,
  });
  // The plan has then parsed the condition as one expression.
  const rows = useQuery({
    queryKey: [PreviewLimitsQuery, table, principal, where, run],
    queryFn: ({ signal }) => rowsFor(table, principal, where, signal),
    enabled: plan.isSuccess,
    ...ONCE,
  });
  const limits = rows.data?.limits ?? [];
  return (
    <Section title={`As ${principal}`}>
      <Explained subject={subject} query={plan}>
        {({ scanPlan: { predicate, masks, files } }) => (
          <>
            <div className="padded stack policy-notes">
              <Facts
                facts={[
                  ['Predicate', predicate ? <code>{predicate.text}</code> : 'Withheld from you'],
                  [
                    'Masked for them',
                    masks?.length ? <MaskResults masks={masks} /> : masks ? 'Nothing' : 'Withheld from you',
                  ],
                  [
                    'Files',
                    files
                      ? `${formatCount(files.skipped)} of ${formatCount(files.total)} skipped, ${formatCount(files.passed)} passed, ${formatCount(files.rewritten)} rewritten`
                      : 'Withheld from you',
                  ],
                ]}
              />
              {limits.map((limit, index) => (
                <LimitNote key={index} {...{ limit, principal, policies }} onChanged={runAgain} />
              ))}
            </div>
            <Explained subject={subject} query={rows}>
              {(result) => <Grid label={`Rows of ${principal}`} {...result} />}
            </Explained>
          </>
        )}
      </Explained>
    </Section>
  );
}

/** As `Loaded`, with a way to the tab on which a refusal is mended. */
function Explained<Data>({ subject, ...loaded }: About & ComponentProps<typeof Loaded<Data>>) {
  const { error } = loaded.query;
  if (!hasCode(error, 'POLICY_UNBOUND', 'PERMISSION_DENIED')) return <Loaded {...loaded} />;
  const remedies = {
    POLICY_UNBOUND: <Link href={addressOfObject(subject, { tab: 'policies' })}>Mend the policy</Link>,
    PERMISSION_DENIED: <Link href={addressOfObject(subject, { tab: 'access' })}>See who may read it</Link>,
  };
  return (
    <div className="padded">
      <ErrorNote error={error} remedies={remedies} />
    </div>
  );
}

function Grid({ label, columns, rows, limits }: Rows & { label: string; limits: readonly Limit[] }) {
  const withheld = limits.flatMap((limit) => limit.columns).map((path) => partsOf(path).map(unquoted));
  const isNarrowed = limits.some(({ effect }) => effect !== 'MASKED_COLUMNS');
  const columnOf = (name: string): Column<Rows['rows'][number]> => {
    const paths = withheld.filter(([first]) => first === name);
    // The steward's own masked value would pass for what the principal gets.
    if (paths.some((path) => path.length === 1))
      return [name, () => <em className="muted">Masked for you</em>];
    return [paths.length > 0 ? `${name} (partly masked for you)` : name, (row) => <Cell value={row[name]} />];
  };
  return (
    <div className="grid">
      <Table
        label={label}
        items={rows.slice(0, ROWS)}
        keyOf={byPosition}
        empty={
          isNarrowed ? (
            <Empty title="Any rows that they get are hidden from you" icon={<EyeOff />} />
          ) : (
            <Empty title="No rows" />
          )
        }
        columns={columns.map(columnOf)}
      />
      {rows.length > 0 && (
        <p className="padded muted">
          {rows.length > ROWS
            ? `The first ${ROWS} rows. There are more: narrow them with Where.`
            : `${formatCount(rows.length, 'row')} ${isNarrowed ? 'that you may see too' : 'in all'}.`}
        </p>
      )}
    </div>
  );
}

function Cell({ value }: { value: unknown }) {
  if (value === null) return <em className="muted">NULL</em>;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return <span title={text}>{text}</span>;
}
