import fc from 'fast-check';
import { snappyCompress } from 'hysnappy';
import { expect, test } from 'vitest';
import { snappyDecompressor } from './snappy.js';

const decompress = snappyDecompressor();
const textOf = (bytes: number[], length: number) =>
  Buffer.from(decompress(Uint8Array.from(bytes), length)).toString();

test('undoes another implementation, on noise and on repeats of every distance', () => {
  const stretch = fc.tuple(
    fc.uint8Array({ minLength: 1, maxLength: 400, size: 'max' }),
    fc.integer({ min: 1, max: 400 }),
    fc.nat(40),
  );
  const data = fc
    .array(stretch, { minLength: 1 })
    .map((all) =>
      Buffer.concat(
        all.flatMap(([bytes, length, times]) => [
          bytes,
          ...Array(times).fill(bytes.subarray(0, 1 + (length % 20))),
        ]),
      ),
    );
  fc.assert(
    fc.property(data, (bytes) => bytes.equals(decompress(snappyCompress(bytes), bytes.length))),
    { seed: 1 },
  );
});

test('keeps bytes that spell a signalling NaN', () => {
  const bytes = Buffer.from('010000000000f07f'.repeat(4), 'hex');
  expect(Buffer.from(decompress(Uint8Array.from([32, 60 << 2, 31, ...bytes]), 32))).toEqual(bytes);
});

test('reads the widest forms of a literal and of a copy', () => {
  expect(textOf([5, 63 << 2, 1, 0, 0, 0, 97, 98, (2 << 2) | 3, 2, 0, 0, 0], 5)).toBe('ababa');
});

test.for<[string, number[]]>([
  ['no input', []],
  ['too little output', [5, 0, 97]],
  ['too much output', [5, 0, 97, (1 << 2) | 1, 1]],
  ['a literal that is cut short', [5, 4 << 2, 97]],
  ['a copy from before the start', [5, 0, 97, 1, 2]],
  ['a copy of itself', [5, 0, 97, 1, 0]],
])('refuses %s', ([, bytes]) => {
  expect(() => textOf(bytes, 5)).toThrow('not valid Snappy');
});
