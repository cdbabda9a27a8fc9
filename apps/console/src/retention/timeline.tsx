import type { ReactNode } from 'react';
import { OutlookQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import type { About } from '../explore/subject';
import { formatBytes, formatCount } from '../ui/format';
import { Facts, Section } from '../ui/page';
import { Callout, Loaded, Refused } from '../ui/states';
import { Table } from '../ui/table';
import { Badge, Time, type Tone } from '../ui/values';
import { spansOf, type Fate, type Span } from './spans';
import './timeline.css';

const FATES: Record<Fate, { label: string; tone: Tone }> = {
  gone: { label: 'No longer readable', tone: 'plain' },
  due: { label: 'Goes next', tone: 'warning' },
  kept: { label: 'Kept', tone: 'info' },
  lasting: { label: 'Kept', tone: 'info' },
  latest: { label: 'Latest', tone: 'good' },
};

const rangeOf = ({ first, last }: Span) =>
  first === last ? `v${first.version}` : `v${first.version}–${last.version}`;

interface TimelineProps extends About {
  isHeld: boolean;
  nextRun: string | null;
  actions: ReactNode;
}

export function Timeline({ subject, isHeld, nextRun, actions }: TimelineProps) {
  const query = useOperation(OutlookQuery, { name: subject.fullName });
  return (
    <Section
      title="Timeline"
      about="What can still be read, and what the schedule deletes next."
      actions={actions}
    >
      <Loaded query={query}>
        {({ table }) => {
          const outlook = table?.retentionOutlook;
          if (!outlook)
            return <Refused>The timeline needs MANAGE, or SELECT without a filter or a mask.</Refused>;
          const spans = spansOf(outlook.versions, nextRun);
          return (
            <>
              <div className="padded stack figures">
                {outlook.problem && <Callout tone="warning">{outlook.problem}</Callout>}
                <Facts
                  facts={[
                    ['Oldest readable version', outlook.oldestReadableVersion ?? 'None'],
                    ['Latest version', outlook.latestVersion],
                    [
                      'The schedule frees next',
                      `${formatBytes(outlook.reclaimableBytes)} in ${formatCount(outlook.reclaimableFiles, 'file')}`,
                    ],
                  ]}
                />
                <div className="timeline" aria-hidden>
                  {spans.map((span) => (
                    <span key={span.first.version} className={span.fate} style={{ flexGrow: span.count }} />
                  ))}
                </div>
              </div>
              <Table
                label="Versions"
                items={spans}
                columns={[
                  ['Versions', (span) => <strong>{rangeOf(span)}</strong>],
                  ['State', ({ fate }) => <Badge tone={FATES[fate].tone}>{FATES[fate].label}</Badge>],
                  ['First written', ({ first }) => <Time at={first.timestamp} />],
                  [
                    'The oldest goes',
                    ({ fate, first }) =>
                      fate !== 'gone' &&
                      fate !== 'latest' &&
                      (fate !== 'lasting' ? (
                        <Time at={first.keptUntil} />
                      ) : isHeld ? (
                        'Not while the hold lasts'
                      ) : (
                        'Not as the table stands'
                      )),
                  ],
                ]}
              />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
