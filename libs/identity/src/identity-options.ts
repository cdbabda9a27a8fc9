import type { OidcOptions } from './oidc/oidc-options.js';

export const IDENTITY_OPTIONS = Symbol('IdentityOptions');

export interface IdentityOptions {
  /** The token of `admin`. Without it, the first start writes one to `admin.token` in the data directory. */
  readonly adminToken?: string | undefined;
  readonly dataDirectory: string;
  readonly oidc?: OidcOptions | undefined;
}
