import { expect, test } from 'vitest';
import { formatTime, withLocalTimes } from './format';

const AT = '2030-06-15T12:00:00.000Z';

test("a sentence's times become local, but not those in a value or a path", () => {
  expect(formatTime(AT)).not.toContain('T12');
  expect(withLocalTimes(`Kept until ${AT}.`)).toBe(`Kept until ${formatTime(AT)}.`);
  for (const sentence of [`The value '${AT}' is wrong.`, `/lake/day=${AT}/part.parquet`])
    expect(withLocalTimes(sentence)).toBe(sentence);
});

test('a time that a browser cannot hold stays as it came', () => {
  expect(formatTime('+999999-01-01')).toBe('+999999-01-01');
});
