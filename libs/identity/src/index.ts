export { Authenticator } from './authentication/authenticator.js';
export { Gatekeeper } from './authentication/gatekeeper.js';
export type { IdentityOptions } from './identity-options.js';
export { IdentityModule } from './identity.module.js';
export { oidcOptionsFrom, type OidcOptions } from './oidc/oidc-options.js';
export { Directory } from './principals/directory.js';
export type { Principal, PrincipalDetails, PrincipalName } from './principals/principal.js';
export { Principals } from './principals/principals.js';
export { Tokens, type NewToken, type Token } from './tokens/tokens.js';
