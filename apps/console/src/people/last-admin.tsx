import { Link } from 'wouter';
import { addressOf } from '../shell/address';

/** The remedy for a change that would lock every admin out. */
export const KEEP_AN_ADMIN = (
  <>
    Another active admin must first have a <Link href={addressOf('access', { tab: 'tokens' })}>token</Link>{' '}
    with no expiry.
  </>
);
