import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { ApiError } from '../api/client';
import { addressOf } from '../shell/address';
import { withLocalTimes } from './format';
import { Callout } from './states';

/**
 * What a page offers for an error, by its code: a sentence, a link or a button. It takes the place of
 * the server's suggestion, which is written for SQL. `null` only leaves the suggestion out.
 */
export type Remedies = Readonly<Record<string, ReactNode>>;

/** A hold stops changes on many pages. */
const USUAL: Remedies = { LEGAL_HOLD: <Link href={addressOf('retention')}>See the legal holds</Link> };

export function ErrorNote({
  error,
  remedies: own,
}: {
  error: Error | null;
  remedies?: Remedies | undefined;
}) {
  if (!error) return null;
  const remedies = { ...USUAL, ...own };
  const isRemedied = error instanceof ApiError && remedies[error.code] !== undefined;
  return (
    <Callout tone="danger">
      {withLocalTimes(isRemedied ? error.problem : error.message)} {isRemedied && remedies[error.code]}
    </Callout>
  );
}
