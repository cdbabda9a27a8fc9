import type { FastifyRequest } from 'fastify';
import { SHARING_DOOR } from '#lib/identity';
import { SHARING_PATH } from '#lib/sharing';
import { graphqlErrorOf } from '../doors/graphql/errors.js';
import { ICEBERG_DOORS } from '../doors/iceberg/errors.js';
import { MEDIA_TYPE as SCIM_MEDIA_TYPE, scimErrorOf } from '../doors/scim/protocol.js';
import { sharingErrorOf } from '../doors/sharing/errors.js';
import { UNITY_DOORS } from '../doors/unity/protocol/errors.js';
import { WAREHOUSE_PATH } from '../doors/warehouse/protocol.js';
import type { ReportedError } from './reported-error.js';

export interface Door {
  /** As the audit trail has it. */
  readonly name: string;
  readonly prefix: string;
  /** The media type of an error, where it is not application/json. */
  readonly errorType?: string;
  /** Where its clients look for the message of an HTTP error, since they do not read the body. */
  readonly errorHeader?: string;
  /** Its clients cannot send a bearer token, so it may come as a proxy's password, or as `?token=` to be revoked. */
  readonly takesProxyPassword?: boolean;
  /** Some of its clients send the token as the password of Basic authentication. */
  readonly takesBasicPassword?: boolean;
  /** Where the protocol has its own status for an error. */
  statusOf?(error: ReportedError): number;
  errorBody(error: ReportedError): unknown;
}

const plainError: Door['errorBody'] = ({ code, message, position }) => ({ code, message, position });

const DOORS: readonly Door[] = [
  { name: 'sql', prefix: '/api/sql', errorBody: plainError },
  {
    name: 'warehouse',
    prefix: WAREHOUSE_PATH,
    takesBasicPassword: true,
    errorHeader: 'x-thriftserver-error-message',
    errorBody: plainError,
  },
  { name: SHARING_DOOR, prefix: SHARING_PATH, errorBody: sharingErrorOf },
  { name: 'openlineage', prefix: '/api/v1/lineage', errorBody: plainError },
  { name: 'graphql', prefix: '/graphql', errorBody: (error) => ({ errors: [graphqlErrorOf(error)] }) },
  { name: 'scim', prefix: '/scim', errorType: SCIM_MEDIA_TYPE, errorBody: scimErrorOf },
  { name: 'trino', prefix: '/trino/', takesProxyPassword: true, errorBody: plainError },
  ...UNITY_DOORS,
  ...ICEBERG_DOORS,
];

const NO_DOOR: Door = { name: 'http', prefix: '/', errorBody: plainError };

const doorsOfRoutes = new Map<string, Door>();

export function doorOf(request: FastifyRequest, route = request.routeOptions.url): Door {
  if (route === undefined) return doorAt(request.url);
  let door = doorsOfRoutes.get(route);
  if (!door) doorsOfRoutes.set(route, (door = doorAt(route)));
  return door;
}

function doorAt(path: string): Door {
  return DOORS.find(({ prefix }) => path.startsWith(prefix)) ?? NO_DOOR;
}
