import { readFileSync } from 'node:fs';
import {
  buildClientSchema,
  buildSchema,
  getIntrospectionQuery,
  lexicographicSortSchema,
  printSchema,
  type IntrospectionQuery,
} from 'graphql';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { Browser } from '#lib/catalog';
import { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const SCHEMA = buildSchema(readFileSync(new URL('../../schema.graphql', import.meta.url), 'utf8'));
const TABLE = '{kind: TABLE, name: "c.s.t"}';

let weir: TestWeir;

beforeAll(async () => {
  weir = await startWeir();
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

test('serves the committed schema', async () => {
  const served = buildClientSchema(await weir.graphql<IntrospectionQuery>(getIntrospectionQuery()));
  expect(printSchema(lexicographicSortSchema(served))).toBe(printSchema(lexicographicSortSchema(SCHEMA)));
});

test('no query or mutation answers an anonymous caller', async () => {
  const anonymous = new WeirClient(weir.url, '');
  const roots = { query: SCHEMA.getQueryType()!, mutation: SCHEMA.getMutationType()! };
  const documents = Object.entries(roots).flatMap(([operation, type]) =>
    Object.keys(type.getFields()).map((field) => `${operation} { ${field} }`),
  );
  expect(documents).toContain('query { table }');
  for (const document of [...documents, '{ __typename }', getIntrospectionQuery()]) {
    expect(await anonymous.graphqlReply(document), document).toEqual({
      status: 401,
      errors: [
        {
          message: expect.any(String),
          extensions: { code: 'UNAUTHENTICATED', suggestion: expect.stringContaining('Bearer') },
        },
      ],
    });
  }
});

test.each<[string, object, string]>([
  ['{ catalogs(first: 1000) { nodes { schemas(first: 1000) { nodes { name } } } } }', {}, 'LIMIT_EXCEEDED'],
  ['{ catalogs(first: 1001) { nodes { name } } }', {}, 'LIMIT_EXCEEDED'],
  ['{ table(name: "c..t") { name } }', {}, 'SYNTAX_ERROR'],
  ['{ tabel }', {}, 'INVALID_ARGUMENT'],
  ['{ table("very-secret") }', {}, 'SYNTAX_ERROR'],
  ['mutation { createToken(expiresAt: "2100-02-30T00:00:00Z") { secret } }', {}, 'INVALID_ARGUMENT'],
  [
    `mutation { createColumnMask(name: "m", on: ${TABLE}, column: "email", mask: {kind: LAST}) { warnings } }`,
    {},
    'INVALID_ARGUMENT',
  ],
  [
    'mutation { createStorageCredential(name: "k", s3: [{secretAccessKey: "very-secret"}]) { warnings } }',
    {},
    'INVALID_ARGUMENT',
  ],
  [
    'mutation ($s3: S3CredentialInput) { createStorageCredential(name: "k", s3: $s3) { warnings } }',
    { s3: { secretKey: 'very-secret' } },
    'INVALID_ARGUMENT',
  ],
  [
    'mutation ($s3: S3CredentialInput) { createStorageCredential(name: "k", s3: $s3) { warnings } }',
    { s3: { secretAccessKey: ['very-secret'] } },
    'INVALID_ARGUMENT',
  ],
])('refuses %s without quoting a secret', async (query, variables, code) => {
  const { errors } = await weir.graphqlReply(query, variables);
  expect(errors?.map(({ extensions }) => extensions.code)).toEqual([code]);
  expect(JSON.stringify(errors)).not.toContain('very-secret');
});

test('runs no query from a URL, where the limits would not see it', async () => {
  const routes = weir.server.routes.filter((route) => route.endsWith(' /graphql'));
  expect(routes).toEqual(expect.arrayContaining(['GET /graphql', 'HEAD /graphql']));
  for (const route of routes) {
    const response = await weir.fetch('/graphql?query={__typename}', {
      method: route.split(' ')[0],
      headers: { 'apollo-require-preflight': 'true' },
    });
    expect(response.status, route).toBe(400);
  }
});

test('tells nothing of an unexpected error', async () => {
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  vi.spyOn(weir.service(Browser), 'get').mockRejectedValueOnce(new Error('very-secret'));
  const { errors } = await weir.graphqlReply('{ catalog(name: "c") { id } }');
  expect(errors).toMatchObject([{ path: ['catalog'], extensions: { code: 'INTERNAL' } }]);
  expect(JSON.stringify(errors)).not.toMatch(/very-secret|stack/);
});
