import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { ApiError, hasCode } from '../api/client';
import { addressOf } from '../shell/address';
import { withLocalTimes } from './format';

/**
 * What a page offers for an error, by its code: a sentence, a link or a button. It takes the place of
 * the server's suggestion, which is written for SQL. `null` only leaves the suggestion out.
 */
export type Remedies = Readonly<Record<string, ReactNode>>;

/** These stop work on many pages. */
const USUAL: Remedies = {
  LEGAL_HOLD: <Link href={addressOf('retention')}>See the legal holds</Link>,
  POLICY_UNBOUND: <Link href={addressOf('findings')}>Its steward finds the cause in Findings</Link>,
};

/** The server's advice on these is mostly a statement. */
const ADVISED_IN_SQL = ['IN_USE', 'ALREADY_EXISTS', 'INCOMPLETE', 'NOT_SUPPORTED', 'UNSUPPORTED_FEATURE'];

export interface ExplainedProps {
  error: Error;
  remedies?: Remedies | undefined;
}

/** What went wrong, and the way on from there. */
export function Explained({ error, remedies }: ExplainedProps) {
  if (!(error instanceof ApiError)) return withLocalTimes(error.message);
  const remedy = { ...USUAL, ...remedies }[error.code];
  if (remedy !== undefined)
    return (
      <>
        {withLocalTimes(error.problem)} {remedy}
      </>
    );
  const hasAdvice = error.message !== error.problem;
  return (
    <>
      {withLocalTimes(error.message)}{' '}
      {hasAdvice && hasCode(error, ...ADVISED_IN_SQL) && (
        <Link href={addressOf('sql')}>Open the SQL page</Link>
      )}
    </>
  );
}
