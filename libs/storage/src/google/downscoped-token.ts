import { sendWithRetries, timeoutFor } from '../requests.js';
import { cannotScope, type GoogleToken, type KeyRequest, type KeyScope } from '../scoped-keys.js';
import { GoogleSignIn, requestToken } from './google-auth.js';
import { objectAt } from './google-connection.js';
import { GOOGLE, SignInFailure } from './google-failures.js';
import { type GoogleOptions, tokenUrlsOf } from './google-options.js';

const MOST_RULES = 10;
const LONGEST_CONDITION = 2048;
const ACCESS_TOKEN = 'urn:ietf:params:oauth:token-type:access_token';

/** A JSON string is also a string of CEL, so no name can end it. */
const literal = (text: string): string => JSON.stringify(text);

function ruleFor({ url, writable }: KeyScope): object {
  const { bucket, name } = objectAt(url);
  const resource = `projects/_/buckets/${bucket}`;
  // Without its final slash, the prefix would reach siblings whose names begin the same way.
  const expression = [
    `resource.name.startsWith(${literal(`${resource}/objects/${name}/`)})`,
    `resource.name.startsWith(${literal(`${resource}/folders/${name}/`)})`,
    // Hadoop's connector first asks whether a folder's own path is a file.
    `resource.name == ${literal(`${resource}/objects/${name}`)}`,
    `api.getAttribute("storage.googleapis.com/objectListPrefix", "").startsWith(${literal(`${name}/`)})`,
  ].join(' || ');
  if (expression.length > LONGEST_CONDITION)
    throw cannotScope("its path is too long for Google's conditions");
  return {
    availableResource: `//storage.googleapis.com/${resource}`,
    // objectAdmin could also make an object public.
    availablePermissions: [`inRole:roles/storage.${writable ? 'objectUser' : 'objectViewer'}`],
    ...(name !== '' && { availabilityCondition: { expression } }),
  };
}

/** A token under a Credential Access Boundary. It lasts as long as its source, which is an hour at most. */
export async function issueDownscopedToken(
  options: GoogleOptions,
  request: KeyRequest,
): Promise<GoogleToken> {
  const accessBoundaryRules = request.scopes.slice(0, MOST_RULES).map(ruleFor);
  const action = {
    verb: 'get a token for',
    url: request.scopes[0].url,
    timeoutMs: timeoutFor(options.timeoutMs),
    signal: request.signal,
  };
  return sendWithRetries(GOOGLE, action, async ({ abortSignal }) => {
    const source = await new GoogleSignIn(options).sourceToken();
    const form = {
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      subject_token_type: ACCESS_TOKEN,
      requested_token_type: ACCESS_TOKEN,
      subject_token: source.token,
      options: JSON.stringify({ accessBoundary: { accessBoundaryRules } }),
    };
    const granted = await requestToken(tokenUrlsOf(options).sts, form, abortSignal).catch(
      (error: unknown) => {
        throw new SignInFailure("Google's STS", error);
      },
    );
    if (granted.access_token === source.token) throw cannotScope('STS did not narrow the token');
    const expiresAt = Math.min(source.expiresAt, Date.now() + (granted.expires_in ?? Infinity) * 1000);
    return { kind: 'gcs', oauthToken: granted.access_token, expiresAt: new Date(expiresAt) };
  });
}
