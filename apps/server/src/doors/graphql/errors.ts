import type { ApolloServerPlugin } from '@apollo/server';
import { GraphQLError, type GraphQLFormattedError } from 'graphql';
import type { FastifyRequest } from 'fastify';
import { WeirError } from '#lib/errors';
import { reportError, type ReportedError } from '../../http/reported-error.js';

export function graphqlErrorOf({
  code,
  message,
  suggestion,
  position,
}: ReportedError): GraphQLFormattedError {
  return { message, extensions: { code, suggestion, position } };
}

/** Rewrites every error of a response, so that none holds more than the caller may be told. */
export const errorsPlugin: ApolloServerPlugin<{ request: FastifyRequest }> = {
  requestDidStart: async () => ({
    willSendResponse: async ({ response: { body }, errors, contextValue }) => {
      if (body.kind !== 'single' || !errors) return;
      body.singleResult.errors = errors.map((error) => ({
        ...graphqlErrorOf(
          reportError(error.path ? error.originalError : faultOfRequest(error), contextValue.request),
        ),
        ...(error.locations && { locations: error.locations }),
        ...(error.path && { path: error.path }),
      }));
    },
  }),
};

/** An error without a path was found in the document or its variables, before any resolver ran. */
function faultOfRequest(error: GraphQLError): WeirError {
  const code = error.extensions['code'] === 'GRAPHQL_PARSE_FAILED' ? 'SYNTAX_ERROR' : 'INVALID_ARGUMENT';
  const message = withoutValues(error);
  return Object.assign(new WeirError(code, message), { message });
}

/** The library's messages quote what was sent, which may be a secret. */
function withoutValues(error: GraphQLError): string {
  const variable = /^Variable "\$\w+"(?= got invalid value)/.exec(error.message)?.[0];
  const message = variable ? `${variable} is invalid. ${innermost(error).message}` : error.message;
  return message
    .replace(/(String) ".*/s, '$1.')
    .replace(/(cannot represent [^:]*):.*|(, found) [{["].*/s, '$1.');
}

function innermost(error: Error): Error {
  return error instanceof GraphQLError && error.originalError ? innermost(error.originalError) : error;
}
