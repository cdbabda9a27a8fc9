import {
  Box,
  Columns3,
  Copy,
  Database,
  Eye,
  Folder,
  HardDrive,
  KeyRound,
  Landmark,
  MapPin,
  Share2,
  SquareFunction,
  Table2,
  Tag,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { addressOfObject, type ObjectRef } from '../shell/address';
import { formatTime } from './format';
import { notify } from './notices';

export type Tone = 'plain' | 'info' | 'good' | 'warning' | 'danger';

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Time({ at }: { at: string | null | undefined }) {
  if (!at) return null;
  return (
    <time dateTime={at} title={at}>
      {formatTime(at)}
    </time>
  );
}

const ICONS = new Map([
  ['METASTORE', Landmark],
  ['CATALOG', Database],
  ['SCHEMA', Folder],
  ['TABLE', Table2],
  ['COLUMN', Columns3],
  ['VIEW', Eye],
  ['VOLUME', HardDrive],
  ['FUNCTION', SquareFunction],
  ['TAG', Tag],
  ['SHARE', Share2],
  ['STORAGE_CREDENTIAL', KeyRound],
  ['EXTERNAL_LOCATION', MapPin],
]);

export function KindIcon({ kind }: { kind: string }) {
  const Icon = ICONS.get(kind) ?? Box;
  return <Icon />;
}

export function ObjectLink({ to, tab, children }: { to: ObjectRef; tab?: string; children?: ReactNode }) {
  return (
    <Link className="object" href={addressOfObject(to, { tab })}>
      <KindIcon kind={to.kind} />
      <span>{children ?? (to.kind === 'METASTORE' ? 'Metastore' : to.fullName)}</span>
    </Link>
  );
}

export function Snippet({ label, text }: { label: string; text: string }) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      notify('good', 'Copied');
    } catch {
      notify('warning', 'The browser does not let this page copy. Select the text and copy it yourself.');
    }
  };
  return (
    <div className="snippet">
      <pre>{text}</pre>
      <button type="button" className="icon" aria-label={`Copy ${label}`} title="Copy" onClick={copy}>
        <Copy />
      </button>
    </div>
  );
}

/** A cell's name, with a line under it. */
export function Named({ name, note }: { name: string; note: string | null | undefined }) {
  return (
    <>
      <strong>{name}</strong>
      <small>{note}</small>
    </>
  );
}
