import { expect, test } from 'vitest';
import { endpointOf } from './sharing-options.js';

test("the public URL wins over the request's address, which wins over the one listened on", () => {
  const options = { host: '127.0.0.1', port: 8080 };
  const caller = { principalId: 'id', principalName: 'ana', door: 'sql' };
  const asking = { ...caller, origin: 'http://localhost:9000' };
  expect(endpointOf({ ...options, publicUrl: 'https://example.org/weir/' }, asking)).toBe(
    'https://example.org/weir/delta-sharing',
  );
  expect(endpointOf(options, asking)).toBe('http://localhost:9000/delta-sharing');
  expect(endpointOf(options, caller)).toBe('http://127.0.0.1:8080/delta-sharing');
});
