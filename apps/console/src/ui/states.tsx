import { CircleAlert, CircleCheck, Inbox, Info, Lock, SearchX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasCode } from '../api/client';
import { Explained } from './explained';
import { withLocalTimes } from './format';

interface Loadable<Data> {
  readonly data: Data | undefined;
  readonly error: Error | null;
  refetch(): unknown;
}

/** Shows that a query is loading, was refused or failed, and otherwise its data. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Loadable<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (query.error) return <Failure error={query.error} retry={() => query.refetch()} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}

export function Loading() {
  return (
    <div className="loading" role="progressbar" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty({
  title,
  icon = <Inbox />,
  children,
}: {
  title: string;
  icon?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="state">
      {icon}
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Refused({ children }: { children: ReactNode }) {
  return (
    <Empty title="Not allowed" icon={<Lock />}>
      {children}
    </Empty>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => void }) {
  if (hasCode(error, 'PERMISSION_DENIED')) return <Refused>{error.message}</Refused>;
  if (hasCode(error, 'NOT_FOUND')) {
    return (
      <Empty title="Not found" icon={<SearchX />}>
        {error.message}
      </Empty>
    );
  }
  return (
    <div className="state failed" role="alert">
      <CircleAlert />
      <strong>This could not be loaded</strong>
      <p>
        <Explained error={error} />
      </p>
      <button type="button" onClick={retry}>
        Try again
      </button>
    </div>
  );
}

const ICONS = { info: Info, good: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Callout({ tone = 'info', children }: { tone?: keyof typeof ICONS; children: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={`callout ${tone}`} role={tone === 'danger' ? 'alert' : undefined}>
      <Icon />
      <div>{typeof children === 'string' ? withLocalTimes(children) : children}</div>
    </div>
  );
}
