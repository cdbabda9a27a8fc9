import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const GENERATOR = new URL('../../../../scripts/operations.js', import.meta.url);

test("the console's types match the schema and its operations; `npm run schema` rewrites them", () => {
  // In its own process, where the generator and graphql are one copy.
  const script = `process.stdout.write(await (await import('${GENERATOR}')).generateOperations())`;
  const fresh = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
  expect(readFileSync(new URL('generated.ts', import.meta.url), 'utf8')).toBe(fresh);
});
