import { WeirError } from '#lib/errors';
import { isValidName, nameKey } from '../principals/names.js';

export interface OidcOptions {
  readonly issuer: string;
  /** A token must be meant for one of these. */
  readonly audiences: readonly string[];
  /** By default, what the issuer's discovery document names. */
  readonly jwksUrl?: string | undefined;
  /** Names the user. */
  readonly userClaim: string;
  /** What `current_user()` returns, where that is not the user's name. */
  readonly currentUserClaim?: string | undefined;
  readonly groupsClaim: string;
  /** The provider's group whose members are admins. */
  readonly adminGroup?: string | undefined;
  /** Claims by lower-case attribute key. */
  readonly attributeClaims: ReadonlyMap<string, string>;
  /** Whether a first sign-in makes a user, or only those that SCIM made may sign in. */
  readonly createUsers: boolean;
  readonly consoleClient?: ConsoleClient | undefined;
}

/** The client as which the console signs people in. */
export interface ConsoleClient {
  readonly id: string;
  readonly scope: string;
  /** For a provider that has no public clients. Only that provider is ever sent it. */
  readonly secret?: string | undefined;
}

const VARIABLES = [
  'ISSUER',
  'AUDIENCE',
  'JWKS_URL',
  'USER_CLAIM',
  'CURRENT_USER_CLAIM',
  'GROUPS_CLAIM',
  'ADMIN_GROUP',
  'ATTRIBUTES',
  'CREATE_USERS',
  'CONSOLE_CLIENT_ID',
  'CONSOLE_CLIENT_SECRET',
  'CONSOLE_SCOPE',
] as const;

/** Reads the WEIR_OIDC_* variables, and names every fault in them. Undefined where none is set. */
export function oidcOptionsFrom(
  environment: Readonly<Record<string, string | undefined>>,
): OidcOptions | undefined {
  const read = (name: (typeof VARIABLES)[number]): string | undefined =>
    environment[`WEIR_OIDC_${name}`]?.trim() || undefined;
  if (!VARIABLES.some(read)) return undefined;

  const faults: string[] = [];
  const issuer = read('ISSUER') ?? '';
  const jwksUrl = read('JWKS_URL');
  const audiences = listIn(read('AUDIENCE'));
  const createUsers = read('CREATE_USERS') ?? 'true';
  const clientId = read('CONSOLE_CLIENT_ID');
  const attributeClaims = new Map<string, string>();
  if (!isSecureUrl(issuer)) faults.push('WEIR_OIDC_ISSUER must be an https URL (or http on loopback)');
  if (jwksUrl && !isSecureUrl(jwksUrl))
    faults.push('WEIR_OIDC_JWKS_URL must be an https URL (or http on loopback)');
  if (audiences.length === 0)
    faults.push('WEIR_OIDC_AUDIENCE must name the audience of the tokens meant for Weir');
  if (!['true', 'false'].includes(createUsers)) faults.push('WEIR_OIDC_CREATE_USERS must be true or false');
  for (const name of ['CONSOLE_CLIENT_SECRET', 'CONSOLE_SCOPE'] as const)
    if (!clientId && read(name)) faults.push(`WEIR_OIDC_${name} needs WEIR_OIDC_CONSOLE_CLIENT_ID`);
  for (const mapping of listIn(read('ATTRIBUTES'))) {
    const [key = '', claim = key] = mapping.split(/=(.*)/s).map((part) => part.trim());
    if (isValidName(key) && claim) attributeClaims.set(nameKey(key), claim);
    else faults.push(`WEIR_OIDC_ATTRIBUTES has "${mapping}" where attribute=claim belongs`);
  }
  if (faults.length > 0) throw new WeirError('INVALID_CONFIGURATION', faults.join('; '));

  return {
    issuer,
    audiences,
    jwksUrl,
    userClaim: read('USER_CLAIM') ?? 'sub',
    currentUserClaim: read('CURRENT_USER_CLAIM'),
    groupsClaim: read('GROUPS_CLAIM') ?? 'groups',
    adminGroup: read('ADMIN_GROUP'),
    attributeClaims,
    createUsers: createUsers === 'true',
    consoleClient: clientId
      ? {
          id: clientId,
          scope: read('CONSOLE_SCOPE') ?? 'openid profile email',
          secret: read('CONSOLE_CLIENT_SECRET'),
        }
      : undefined,
  };
}

/** Whoever can alter the keys on their way here can sign in as anyone. */
export function isSecureUrl(text: string): boolean {
  const url = URL.parse(text);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url?.hostname ?? '');
  return url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback);
}

function listIn(text = ''): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}
