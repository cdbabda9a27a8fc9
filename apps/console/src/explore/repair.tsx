import { runSql } from '../api/client';
import { RehearsedDialog } from '../retention/rehearsal';
import { formatCount } from '../ui/format';
import { Snippet } from '../ui/values';
import type { About } from './subject';

export function Repair({ subject: { name, fullName } }: About) {
  return (
    <RehearsedDialog
      title={`Repair ${fullName}`}
      label="Repair"
      done="The missing data files are out of the log"
      confirm={() => name}
      // The server writes a full name as SQL, with its odd parts in backticks.
      run={async (_, dryRun) => ({
        repair: await runSql(`FSCK REPAIR TABLE ${fullName}${dryRun ? ' DRY RUN' : ''}`),
      })}
      report={({ repair: { rows } }) => (
        <>
          <p>{formatCount(rows.length, 'missing data file')}</p>
          {rows.length > 0 && (
            <Snippet label="the missing files" text={rows.map((row) => row['missing_file']).join('\n')} />
          )}
        </>
      )}
    >
      <p>
        Takes every data file that the storage lacks out of the log, so that the rest can be read. Their rows
        are then no longer in the table, even if the files come back.
      </p>
    </RehearsedDialog>
  );
}
