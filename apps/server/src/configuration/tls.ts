import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { messageOf, WeirError } from '#lib/errors';
import type { ServerOptions } from './server-options.js';

export interface TlsIdentity {
  readonly cert: Buffer;
  readonly key: Buffer;
}

/** The certificate and its key, checked against each other, or undefined for plain HTTP. */
export async function loadTls({ tlsCertificate, tlsKey }: ServerOptions): Promise<TlsIdentity | undefined> {
  if (tlsCertificate === undefined && tlsKey === undefined) return undefined;
  if (tlsCertificate === undefined || tlsKey === undefined) {
    throw new WeirError('INVALID_CONFIGURATION', 'TLS needs both --tls-cert and --tls-key');
  }
  try {
    const identity = { cert: await readFile(tlsCertificate), key: await readFile(tlsKey) };
    if (identity.cert.length === 0 || identity.key.length === 0) throw new Error('a file is empty');
    createSecureContext(identity);
    return identity;
  } catch (cause) {
    throw new WeirError(
      'INVALID_CONFIGURATION',
      `Cannot use the TLS certificate and key: ${messageOf(cause)}`,
      {
        suggestion: 'Both are PEM files, and the key has no passphrase.',
      },
    );
  }
}
