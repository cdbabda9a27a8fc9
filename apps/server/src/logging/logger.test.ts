import { expect, test } from 'vitest';
import { WeirError } from '#lib/errors';
import { loggableError } from './logger.js';

test("another library's error is logged without its message or properties", () => {
  const error = Object.assign(new RangeError('SELECT secret\n    at secret'), {
    code: '22P02',
    parameters: ['secret'],
  });
  const logged = loggableError(error);
  expect(logged).toMatchObject({ type: 'RangeError', code: '22P02' });
  expect(JSON.stringify(logged)).toContain('logger.test.ts');
  expect(JSON.stringify(logged)).not.toContain('secret');
});

test('a WeirError is logged without its cause or refusal', () => {
  const error = new WeirError('STORAGE_DENIED', 'No', {
    cause: new Error('secret'),
    refusal: { reason: 'secret' },
  });
  expect(loggableError(error)).toEqual({ code: 'STORAGE_DENIED', message: 'No.' });
});
