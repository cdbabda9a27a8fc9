// Rewrites schema.graphql from the resolvers, and the console's types from it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from './compile.js';
import { install } from './install.js';
import { ROOT } from './run.js';

// Not the whole build, since the console's bundle needs what is written here.
install();
compile();
const { printGraphqlSchema } = await import('#server');
writeFileSync(join(ROOT, 'schema.graphql'), await printGraphqlSchema());

const { GENERATED, generateOperations } = await import('./operations.js');
writeFileSync(GENERATED, await generateOperations());
