import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endOfValue, indexStatistics, statisticKey } from './statistics-index.js';
import { bufferOf, textColumnOf } from './text-column.js';

const text = fc.string({ unit: fc.constantFrom(...'aaaaaa"\\,{}[]: é😀'), maxLength: 20, size: 'max' });
const value = fc.oneof(text, fc.integer(), fc.constant(null), fc.array(text, { maxLength: 2 }));
const file = fc.record({
  values: fc.dictionary(fc.constantFrom('a', 'ab', 'a":1,"b', 'a long name'), value),
  indent: fc.constantFrom(0, 0, 1),
  isCut: fc.constantFrom(false, false, false, true),
});

test('finds what JSON.parse finds, and nothing in a text that is cut short', () => {
  const property = fc.property(fc.array(file), (files) => {
    const stats = textColumnOf(files.length, (row) => {
      const { values, indent, isCut } = files[row]!;
      return JSON.stringify({ minValues: values }, undefined, indent).slice(0, isCut ? -1 : undefined);
    });
    const index = [...indexStatistics(stats)];
    files.forEach(({ values, isCut }, row) => {
      const json = bufferOf(stats.bytes).subarray(stats.starts[row]).subarray(0, stats.lengths[row]);
      const valueAt = (at: number) =>
        JSON.parse(json.toString('utf8', at, endOfValue(json, at, json.length)));
      const found = index.flatMap(([key, offsets]) => (offsets[row] ? [[key, valueAt(offsets[row])]] : []));
      const written = Object.entries(values).map(([name, one]) => [statisticKey(['minValues', name]), one]);
      expect(Object.fromEntries(found)).toEqual(isCut ? {} : Object.fromEntries(written));
    });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
