import { expect, test } from 'vitest';
import { classify } from './classify.js';

const times = (value: string) => Array<string>(10).fill(value);

test.each([
  ['x', 'one@example.org', 'email'],
  ['x', '4111 1111 1111 1111', 'card_number'],
  ['x', '4111 1111 1111 1112', undefined],
  ['x', '192.0.2.1', 'ip_address'],
  ['x', '2001:db8::1', 'ip_address'],
  ['x', '123-45-6789', 'national_id'],
  ['x', '12345678Z', 'national_id'],
  ['x', '12345678A', undefined],
  ['x', '111.444.777-35', 'national_id'],
  ['x', '111.444.777-36', undefined],
  ['x', '046 454 286', 'national_id'],
  ['x', '111222333', 'national_id'],
  ['x', '+44 20 7946 0958', 'phone'],
  ['x', '(202) 555-0100', 'phone'],
  ['x', '2024-01-31', undefined],
  ['x', '+12.3456789', undefined],
  ['x', '555-0100', undefined],
  ['homePhone', '555-0100', 'phone'],
  ['phone', 'Nokia 3310', undefined],
  ['email_template', 'welcome', undefined],
])('a column %s that holds %s is %s', (name, value, expected) => {
  expect(classify([name], times(value))?.value).toBe(expected);
});

test('running numbers pass a checksum too rarely to count', () => {
  for (const first of [100_000_000, 4_000_000_000_000_000]) {
    expect(
      classify(
        ['id'],
        Array.from({ length: 1000 }, (_, index) => String(first + index)),
      ),
    ).toBeUndefined();
  }
});

test('without values the name decides', () => {
  expect(classify(['contact', 'emails', 'element'], [])).toEqual({
    value: 'email',
    byName: true,
    matched: 0,
    sampled: 0,
  });
  expect(['zip', 'hotel', 'discard'].map((name) => classify([name], []))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
