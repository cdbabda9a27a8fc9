import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codegen } from '@graphql-codegen/core';
import * as operationTypes from '@graphql-codegen/typescript-operations';
import { buildSchema, parse, print, separateOperations, stripIgnoredCharacters, validate } from 'graphql';
import { ROOT } from './run.js';

const SOURCES = join(ROOT, 'apps/console/src');
export const GENERATED = join(SOURCES, 'api/generated.ts');

const HEAD = `// Written by \`npm run schema\` from schema.graphql and the console's .graphql files.
import type { Operation } from './client';
`;

/** The console's operations as TypeScript: the types of each, and its text with the fragments that it uses. */
export async function generateOperations() {
  const schema = readFileSync(join(ROOT, 'schema.graphql'), 'utf8');
  const files = readdirSync(SOURCES, { recursive: true }).filter((path) => path.endsWith('.graphql'));
  const document = parse(
    files
      .sort()
      .map((path) => readFileSync(join(SOURCES, path), 'utf8'))
      .join('\n'),
  );
  const faults = validate(buildSchema(schema), document);
  if (faults.length > 0) throw new Error(faults.join('\n'));

  const types = await codegen({
    filename: GENERATED,
    schema: parse(schema),
    documents: [{ document }],
    plugins: [{ operationTypes: {} }],
    pluginMap: { operationTypes },
    config: { scalars: { ID: 'string', BigInt: 'string', DateTime: 'string', JSON: 'unknown' } },
  });
  const texts = Object.entries(separateOperations(document)).map(([name, whole]) => {
    const isMutation = whole.definitions.some(({ operation }) => operation === 'mutation');
    const type = `${name}${isMutation ? 'Mutation' : 'Query'}`;
    const text = JSON.stringify(stripIgnoredCharacters(print(whole)));
    return `export const ${type}: Operation<${type}, ${type}Variables> = ${text};\n`;
  });
  return [HEAD, types, ...texts].join('\n');
}
