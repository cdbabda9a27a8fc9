// Rewrites schema.graphql from the resolvers.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printGraphqlSchema } from '#server';
import { ROOT } from './run.js';

writeFileSync(join(ROOT, 'schema.graphql'), await printGraphqlSchema());
