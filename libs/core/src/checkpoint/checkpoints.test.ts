import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  add,
  creation,
  padded,
  recordingStorage,
  refusal,
  remove,
  TestTable,
  vector,
  withFeatures,
} from '../log/test-table.fixture.js';

const UUID = '80a083e8-7026-4e79-81be-64bd76c43a11';
const part = (version: number, number: number, of: number) =>
  `${padded(version)}.checkpoint.${padded(number).slice(10)}.${padded(of).slice(10)}.parquet`;

/** Versions 0 to 2 add a, b and c. */
const threeCommits = () => TestTable.create({}, add('a')).commit(add('b')).commit(add('c'));
const wholeState = [...creation(), add('a'), add('b'), add('c')];

test.each([
  'COMPRESSION snappy',
  'COMPRESSION zstd, ROW_GROUP_SIZE 2048',
  'COMPRESSION gzip, PARQUET_VERSION v2',
  'COMPRESSION brotli, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0',
  'COMPRESSION lz4_raw, DICTIONARY_SIZE_LIMIT 0',
])('a checkpoint with %s gives what its commits gave', async (options) => {
  const files = Array.from({ length: 2500 }, (_, n) =>
    n % 7 === 3
      ? remove(`gone ${n}`, { size: n, extendedFileMetadata: true, deletionVector: n % 2 ? vector(n) : null })
      : add(`p=${n % 5}/${n % 400 ? 'f' : 'é😀'}${n}`, {
          partitionValues: n % 11 ? { p: n % 5 ? `${n % 5}` : null, q: `é${n % 3}` } : {},
          size: 2 ** 33 + n,
          modificationTime: 1.7e12 - n,
          stats: n % 13 ? { numRecords: n, minValues: { s: n % 500 ? 'plain' : 'naïve' } } : undefined,
          tags: n % 4 ? undefined : { a: `${n}`, b: null },
          deletionVector: n % 6 ? undefined : vector(n),
          ...(n % 2 && { baseRowId: n * 1000, defaultRowCommitVersion: 0, clusteringProvider: 'liquid' }),
        }),
  );
  const spec = {
    columns: { p: 'integer', q: 'string', s: 'string' },
    partitionBy: ['p', 'q'],
    properties: { k: 'v' },
  };
  const actions = [
    ...files.slice(0, 2200),
    ...creation({ ...spec, protocol: withFeatures(['deletionVectors'], ['domainMetadata']) }),
    { txn: { appId: 'job', version: 7, lastUpdated: 5 } },
    { domainMetadata: { domain: 'd', configuration: '{}', removed: false } },
    ...files.slice(2200),
  ];
  const table = new TestTable().commit(...actions);
  const content = async () => {
    const snapshot = await table.open().snapshot();
    const { protocol, metadata, transactions, domains, sizeInBytes } = snapshot;
    return [
      protocol,
      metadata,
      transactions,
      domains,
      sizeInBytes,
      [...snapshot.files()],
      [...snapshot.tombstones()],
    ];
  };
  const fromCommits = await content();
  await table.checkpoint(actions, { options });
  table.deleteCommits(0);
  expect(await content()).toEqual(fromCommits);
});

test('struct statistics become JSON with every digit, where there is no JSON', async () => {
  const bounds = `STRUCT(n BIGINT, d DECIMAL(38,2), e DECIMAL(4,3), s VARCHAR, day DATE, t TIMESTAMPTZ, l TIMESTAMP,
    f FLOAT, b BLOB, "in" STRUCT(x SMALLINT))`;
  const minValues = {
    n: '9007199254740993',
    d: '-123456789012345678901234567890.12',
    e: '0.005',
    s: 'a"b',
    day: '1969-12-31',
    t: '9999-12-31 23:59:59.999999+00',
    l: '1969-12-31 23:59:59.5',
    f: 'NaN',
    b: 'x',
    in: { x: -3 },
  };
  const table = await TestTable.create().checkpoint(
    [
      add('struct', { stats_parsed: { numRecords: 3, tightBounds: false, minValues } }),
      ...creation(),
      add('none'),
      add('both', { stats: { numRecords: 5 }, stats_parsed: { numRecords: 6 } }),
      add('last', { stats_parsed: { numRecords: 7 } }),
    ],
    { parsedStatistics: `STRUCT(numRecords BIGINT, tightBounds BOOLEAN, minValues ${bounds})` },
  );
  const files = [...(await table.open().snapshot()).files()];
  expect(files.map((file) => file.numRecords)).toEqual([3, undefined, 5, 7]);
  expect(files[0]?.stats).toBe(
    '{"numRecords":3,"tightBounds":false,"minValues":{"n":9007199254740993,"d":-123456789012345678901234567890.12,' +
      '"e":0.005,"s":"a\\"b","day":"1969-12-31","t":"9999-12-31T23:59:59.999999Z","l":"1969-12-31T23:59:59.500",' +
      '"f":"NaN","in":{"x":-3}}}',
  );
});

test.each(['{"version":1}', '{"version":2}', '{"version":99}', '{"vers', '', 'null', '{"version":-1}'])(
  'the newest checkpoint is found when _last_checkpoint is %j',
  async (hint) => {
    const table = await TestTable.create({}, add('a')).commit(add('b')).checkpoint(wholeState.slice(0, -1));
    await table.commit(add('c')).checkpoint(wholeState);
    const { requests, storageFor } = recordingStorage();
    const snapshot = await table.commit(add('d')).hint(hint).open({ storageFor }).snapshot();
    expect(snapshot.numFiles).toBe(4);
    expect(requests.filter((request) => /^read \d/.test(request))).toEqual([
      'read 2.checkpoint.parquet',
      'read 3.json',
    ]);
    expect(await table.paths(0)).toEqual(['a']);
  },
);

describe('multi-part checkpoints', () => {
  test('are skipped when incomplete', async () => {
    const table = threeCommits().hint('{"version":2,"parts":2}');
    await table.writeParquet(part(2, 1, 2), [...creation(), add('a')]);
    expect(await table.paths()).toEqual(['a', 'b', 'c']);
  });

  test('are never mixed', async () => {
    const table = threeCommits().deleteCommits(0, 1);
    await table.writeParquet(part(2, 1, 2), [add('a'), add('b')]);
    await table.writeParquet(part(2, 2, 3), [add('a')]);
    await table.writeParquet(part(2, 3, 3), [...creation(), add('b')]);
    await expect(table.paths()).rejects.toMatchObject({ code: 'TABLE_DAMAGED' });
    await table.writeParquet(part(2, 2, 2), [...creation(), add('c')]);
    expect(await table.paths()).toEqual(['a', 'b', 'c']);
    await table.writeParquet(part(2, 1, 3), [add('c')]);
    expect(await table.paths()).toEqual(['a', 'b', 'c']);
  });
});

describe('V2 checkpoints', () => {
  const top = (...sidecars: string[]) => [
    { checkpointMetadata: { version: 2 } },
    ...creation({ protocol: withFeatures(['v2Checkpoint']) }),
    ...sidecars.map((sidecar) => ({ sidecar: { path: sidecar, sizeInBytes: 1 } })),
  ];
  const json = `${padded(2)}.checkpoint.${UUID}.json`;

  test.each([json, `${padded(2)}.checkpoint.${UUID}.parquet`, `${padded(2)}.checkpoint.parquet`])(
    '%s joins its sidecars',
    async (name) => {
      const table = threeCommits().deleteCommits(0, 1, 2);
      await table.writeParquet('_sidecars/one 1.parquet', [add('a'), remove('z')]);
      await table.writeParquet('_sidecars/two.parquet', [add('b'), add('c')]);
      const actions = top('one%201.parquet', `file://${table.logPath('_sidecars/two.parquet')}`);
      await (name === json ? table.writeJson(name, actions) : table.writeParquet(name, actions));
      expect(await table.paths()).toEqual(['a', 'b', 'c']);
    },
  );

  test('may hold their files themselves', async () => {
    expect(
      await threeCommits()
        .deleteCommits(0)
        .writeJson(json, [...top(), add('a')])
        .paths(),
    ).toEqual(['a']);
  });

  test('are passed over, or refused by name, when a sidecar is missing', async () => {
    const table = threeCommits().writeJson(json, top('lost.parquet'));
    expect(await table.paths()).toEqual(['a', 'b', 'c']);
    await expect(table.deleteCommits(0).paths()).rejects.toMatchObject(
      refusal('TABLE_DAMAGED', /lost.parquet is missing/),
    );
  });

  test('are refused when a sidecar lies outside the log', async () => {
    const other = await new TestTable().writeParquet('_sidecars/theirs.parquet', [add('theirs')]);
    const theirs = other.logPath('_sidecars/theirs.parquet');
    const table = threeCommits();
    fs.symlinkSync(theirs, table.logPath('_sidecars/link.parquet'));
    for (const sidecar of [
      theirs,
      path.relative(table.logPath('_sidecars'), theirs),
      's3://b/x.parquet',
      'link.parquet',
    ]) {
      await expect(table.writeJson(json, top(sidecar)).paths()).rejects.toMatchObject({
        code: 'FILE_OUTSIDE_TABLE',
      });
    }
  });
});

describe('a damaged checkpoint', () => {
  test('gives way to an older one, then to the commits, and is then named', async () => {
    const table = await TestTable.create({}, add('a')).commit(add('b')).checkpoint(wholeState.slice(0, -1));
    await table.commit(add('c')).hint('{"version":2}').checkpoint(wholeState);
    fs.truncateSync(table.checkpointPath(2), 500);
    const older = fs.readFileSync(table.checkpointPath(1));
    fs.writeFileSync(table.checkpointPath(1), '');
    expect(await table.paths()).toEqual(['a', 'b', 'c']);
    await expect(table.deleteCommits(0).paths()).rejects.toMatchObject(
      refusal('TABLE_DAMAGED', /02.checkpoint.parquet is damaged/),
    );
    fs.writeFileSync(table.checkpointPath(1), older);
    expect(await table.paths()).toEqual(['a', 'b', 'c']);
  });

  test('is one without a protocol', async () => {
    expect(await (await threeCommits().checkpoint([add('x')])).paths()).toEqual(['a', 'b', 'c']);
  });

  test('never causes anything but a clear error, whichever bytes are lost', async () => {
    const table = (await threeCommits().checkpoint(wholeState)).deleteCommits(0);
    const sound = fs.readFileSync(table.checkpointPath(2));
    const opened = table.open({ snapshotCacheBytes: 0 });
    const outcomes = new Set<unknown>();
    for (let at = 0; at < sound.length; at += 23) {
      fs.writeFileSync(
        table.checkpointPath(2),
        Buffer.from(sound).fill(at % 2 ? 0xff : 0, at, Math.min(at + 9, sound.length)),
      );
      outcomes.add(
        await opened.snapshot().then(
          ({ numFiles }) => numFiles,
          (error) => error.code ?? error,
        ),
      );
    }
    expect(outcomes).toEqual(new Set([3, 'TABLE_DAMAGED']));
  });
});

test('a gap counts only after the checkpoint in use', async () => {
  const table = (await threeCommits().checkpoint(wholeState))
    .commit(add('d'))
    .commit(add('e'))
    .deleteCommits(1);
  expect(await table.paths()).toHaveLength(5);
  await expect(table.deleteCommits(3).paths()).rejects.toMatchObject(
    refusal('TABLE_DAMAGED', /Version 3 is missing/),
  );
});
