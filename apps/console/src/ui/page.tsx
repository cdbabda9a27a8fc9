import { useEffect, useId, type ReactNode } from 'react';
import { Link } from 'wouter';

interface PageProps {
  title: string;
  about?: ReactNode;
  above?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, above, actions, children }: PageProps) {
  useEffect(() => void scrollTo(0, 0), [title]);
  return (
    <main id="main" className="page" tabIndex={-1}>
      <title>{`${title} · Weir`}</title>
      <div className="heading">
        <div>
          {above}
          <h1>{title}</h1>
          {about && <div className="muted">{about}</div>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </main>
  );
}

export function Section({ title, about, actions, children }: Omit<PageProps, 'above'>) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <div className="heading">
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </section>
  );
}

interface TabsProps {
  label: string;
  /** Each is known by its name in lower case. */
  names: readonly string[];
  current: string | undefined;
  addressOf(tab: string): string;
}

export function Tabs({ label, names, current, addressOf }: TabsProps) {
  return (
    <nav className="tabs" aria-label={label}>
      {names.map((name) => (
        <Link
          key={name}
          href={addressOf(name.toLowerCase())}
          aria-current={name === current ? 'page' : undefined}
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

/** The tab that the URL names, or else the first. */
export function chosen<Tab extends { name: string }>(tabs: readonly Tab[], wanted: string | undefined) {
  return tabs.find(({ name }) => name.toLowerCase() === wanted) ?? tabs[0];
}

/** Labelled values. Those without a value are left out. */
export function Facts({ facts }: { facts: readonly (readonly [string, ReactNode])[] }) {
  const known = facts.filter(
    ([, value]) => value !== null && value !== undefined && value !== '' && value !== false,
  );
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
