import { expect, test } from 'vitest';
import { readConfiguration } from './read-configuration.js';

test('serves on loopback with an embedded database by default', () => {
  expect(readConfiguration({}, { WEIR_DATABASE_URL: '' })).toEqual({
    dataDirectory: '.weir',
    host: '127.0.0.1',
    port: 8080,
    allowedPaths: [],
    logLevel: 'info',
  });
});

test('a flag wins over its variable', () => {
  const environment = {
    WEIR_PORT: '1',
    WEIR_ALLOW_PATH: '/a:/b',
    WEIR_FILE_CACHE: '1.5 GiB',
    WEIR_SCAN_MEMORY: '512mb',
  };
  expect(readConfiguration({ port: '0' }, environment)).toMatchObject({
    port: 0,
    allowedPaths: ['/a', '/b'],
    fileCacheBytes: 1.5 * 2 ** 30,
    memoryLimitBytes: 2 ** 29,
  });
});

test('lists every fault under the name that was used', () => {
  expect(() =>
    readConfiguration({ port: '70000' }, { WEIR_LOG_LEVEL: 'loud', WEIR_FILE_CACHE: '512' }),
  ).toThrow(
    '--port must be a number from 0 to 65535; WEIR_LOG_LEVEL must be debug, info, warn, error or silent; ' +
      'WEIR_FILE_CACHE must be at least 1MB.',
  );
});
