import { readFile } from 'node:fs/promises';
import { Logger } from '@nestjs/common';
import { expect, test, vi } from 'vitest';
import { Spellings, SubjectValues } from '#lib/core';
import type { ErasureTarget } from './erasure-target.js';
import { withoutSubject } from './failures.js';

test("logs a foreign error's code and place, and nothing of its message", async () => {
  const logged = vi.spyOn(Logger.prototype, 'error').mockReturnValue();
  const table = { securable: { id: '1', kind: 'TABLE', fullName: 'main.hr.people' } } as ErasureTarget;
  const spellings = new Spellings(new SubjectValues(['u_1']));
  const missing = await readFile('city=Oslo').catch((error: unknown) => error);

  for (const error of [missing, new RangeError('Cannot convert Oslo')])
    expect(withoutSubject(error, table, spellings).code).toBe('INTERNAL');

  const [first, second] = logged.mock.calls.map(([text]) => text);
  expect(first).toContain('main.hr.people failed: Error ENOENT');
  expect(second).toMatch(/failed: RangeError\n +at .*failures\.test\.ts/);
  expect(first + second).not.toContain('Oslo');
});
