import { hash, randomBytes } from 'node:crypto';

/** The prefix lets secret scanners, and the audit trail, recognize a token. */
export function newSecret(): string {
  return `weir_${randomBytes(32).toString('base64url')}`;
}

/** A fast hash is enough for 256 random bits. */
export function hashSecret(secret: string): string {
  return hash('sha256', secret);
}
