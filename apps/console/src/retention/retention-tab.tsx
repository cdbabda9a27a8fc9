import { FloorsQuery, RulesQuery, type RetentionKind } from '../api/generated';
import { useOperation } from '../api/hooks';
import { manages, mayRewrite, type About } from '../explore/subject';
import { inputOf } from '../shell/address';
import { Section } from '../ui/page';
import { Callout, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Badge, Time } from '../ui/values';
import { EditRetention } from './edit-retention';
import { Floors } from './floors';
import { Holds } from './holds';
import { Jobs } from './jobs';
import { Removals, Runs } from './removals';
import { Timeline } from './timeline';

const KEPT: Record<RetentionKind, string> = {
  FILES: 'Files of old versions',
  LOG: 'Log entries',
  TRANSACTIONS: 'Transaction ids',
  ROWS: 'Rows',
  PROPERTIES: 'Properties',
};

export function RetentionTab({ subject }: About) {
  const on = inputOf(subject);
  const isTable = subject.kind === 'TABLE';
  return (
    <>
      {isTable && <TableRetention subject={subject} />}
      <Holds subject={subject} />
      <Loaded query={useOperation(FloorsQuery, { on })}>
        {({ securable }) => <Floors subject={subject} floors={securable?.retentionFloors ?? []} />}
      </Loaded>
      {isTable && manages(subject) && <Jobs on={on} />}
      {isTable && manages(subject) && <Runs subject={subject} />}
    </>
  );
}

function TableRetention({ subject }: About) {
  return (
    <Loaded query={useOperation(RulesQuery, { name: subject.fullName })}>
      {({ table }) => {
        if (!table) return null;
        const { held, nextRun, nextDeletingRun, rowColumn, rules } = table.retention;
        const mayDelete = mayRewrite({ ...subject, restricted: table.restricted });
        return (
          <>
            {held && (
              <Callout tone="warning">
                This table is under a legal hold, so nothing is vacuumed or expired.
              </Callout>
            )}
            <Timeline
              subject={subject}
              isHeld={held}
              nextRun={nextDeletingRun}
              actions={mayDelete && <Removals subject={subject} isHeld={held} />}
            />
            <Section
              title="Rules"
              actions={mayDelete && <EditRetention subject={subject} />}
              about={
                <>
                  They are table properties. The next scheduled run is on <Time at={nextRun} />.
                  {nextDeletingRun && nextDeletingRun !== nextRun && (
                    <>
                      {' '}
                      In the grace period it only reports, so the first that deletes is on{' '}
                      <Time at={nextDeletingRun} />.
                    </>
                  )}
                </>
              }
            >
              <Table
                label="Rules"
                items={rules}
                columns={[
                  [
                    'What',
                    ({ kind }) => (
                      <>
                        <strong>{KEPT[kind]}</strong>
                        {kind === 'ROWS' && rowColumn && ` by ${rowColumn}`}
                      </>
                    ),
                  ],
                  [
                    'Kept',
                    ({ duration, floor, source }) => (
                      <>
                        {duration ?? 'For ever'}
                        <small>
                          {floor ? `Raised by the floor ${floor}` : source === 'DEFAULT' && 'By default'}
                        </small>
                      </>
                    ),
                  ],
                  [
                    'Property',
                    ({ property, problem }) => (
                      <>
                        <code>{property}</code>
                        <small>{problem}</small>
                      </>
                    ),
                  ],
                  [
                    'On schedule',
                    ({ enforced, duration, reason }) =>
                      duration && (
                        <>
                          {enforced ? <Enforcement {...table.retention} /> : <Badge>Only reported</Badge>}
                          <small>{reason}</small>
                        </>
                      ),
                  ],
                ]}
              />
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

function Enforcement({ held, enforcedFrom, nextDeletingRun }: NonNullable<RulesQuery['table']>['retention']) {
  const inGrace = enforcedFrom !== null && new Date(enforcedFrom) > new Date();
  if (held) {
    return (
      <>
        <Badge tone="warning">On hold</Badge>
        <small>
          From when the hold is lifted
          {inGrace && (
            <>
              , and not before <Time at={enforcedFrom} />
            </>
          )}
        </small>
      </>
    );
  }
  if (!inGrace) return <Badge tone="good">Enforced</Badge>;
  return (
    <>
      <Badge tone="info">In grace period</Badge>
      <small>
        From <Time at={nextDeletingRun} />
      </small>
    </>
  );
}
