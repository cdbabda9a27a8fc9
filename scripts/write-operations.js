// Rewrites the console's generated types.
import { writeFileSync } from 'node:fs';
import { GENERATED, generateOperations } from './operations.js';

writeFileSync(GENERATED, await generateOperations());
