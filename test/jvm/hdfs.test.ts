import { randomBytes, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { childUrl, collect, DefaultStorage, type Storage } from '#lib/storage';
import { conformsAsStore, storageOf } from '../stores/conformance.fixture.js';
import { type FaultProxy, startFaultProxy } from '../stores/fault-proxy.fixture.js';
import type { StoreFixture } from '../stores/store.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { type HdfsCluster, startHdfs } from './hdfs-cluster.fixture.js';
import { exception, hdfsStore, isOp, webHdfs } from './hdfs-store.fixture.js';
import { startSpark } from './spark.fixture.js';

const [OLD, NEW] = [Buffer.from('old text'), Buffer.from('new text')];
let cluster: HdfsCluster;
let store: StoreFixture;
let storage: Storage;
let proxy: FaultProxy;
let proxied: Storage;

const newFolder = () => `${store.root}/${randomUUID()}`;
const pathOf = (url: string) => url.slice('hdfs://prod'.length);
const namesIn = async (url: string) =>
  (await collect(storage.list(url, { recursive: true }))).map((file) => file.url.slice(url.length + 1));
const asSuperuser = (url: string, op: string, method = 'PUT') =>
  webHdfs(store.endpoint, method, pathOf(url), `user.name=hdfs&op=${op}`);

beforeAll(async () => {
  cluster = await startHdfs('simple');
  store = hdfsStore(cluster.endpoint.split(',')[0]!);
  storage = storageOf(store);
  proxy = await startFaultProxy(store.endpoint);
  proxied = storageOf(store, proxy.endpoint);
});
afterEach(() => void proxy.faults.splice(0));
afterAll(async () => {
  proxy?.close();
  await cluster?.stop();
});

conformsAsStore(() => store);

describe('files', () => {
  test('names that a redirect would change stay apart, and a colon is refused', async () => {
    const folder = newFolder();
    const urls = ['\u00e9/f', 'e\u0301/f', 'a;b=1/f', 'a/f', ' a\\b ', '[{^|`}]', '字'.repeat(85)].map(
      (name) => childUrl(folder, name),
    );
    for (const url of urls) await storage.put(url, Buffer.from(url));
    for (const url of urls) expect(Buffer.from(await storage.read(url)).toString()).toBe(url);
    expect((await namesIn(folder)).map((name) => `${folder}/${name}`).sort()).toEqual(urls.toSorted());
    await expect(storage.put(`${folder}/a:b`, OLD)).rejects.toThrow('HDFS takes no colon');
    await expect(storage.read(`${folder}/.snapshot/s/f`)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  test('pages continue after names that need escapes, and start after any name', async () => {
    const folder = newFolder();
    const urls = Array.from({ length: 23 }, (_, n) =>
      childUrl(folder, `a&b+%2${String(n).padStart(2, '0')} é`),
    );
    urls.push(`${folder}/b`, `${folder}/c`);
    await Promise.all(urls.map((url) => store.makeFolder(url.replaceAll('+', '%2B'))));
    const listed = async (startAfter?: string) =>
      (await collect(storage.list(folder, { startAfter }))).map(({ url }) => url);
    expect(await listed()).toEqual(urls);
    expect(await listed(urls[20])).toEqual(urls.slice(21));
    expect(await listed(`${folder}/b`)).toEqual([`${folder}/c`]);

    const isLater = ({ url }: { url?: string }) => url!.includes('startafter');
    proxy.faults.push({ outcome: exception('FileNotFoundException', '', 404), when: isLater });
    await expect(collect(proxied.list(folder))).rejects.toMatchObject({ code: 'PATH_NOT_FOUND' });
  });

  test('a folder is never taken for a file, nor deleted with anything in it', async () => {
    const folder = newFolder();
    await storage.put(`${folder}/full/f`, OLD);
    for (const write of [storage.put, storage.putIfAbsent])
      await expect(write.call(storage, `${folder}/full`, NEW)).rejects.toThrow('a folder has that name');
    await expect(storage.put(`${folder}/full/f/g`, NEW)).rejects.toThrow(
      'a file stands where its folder would',
    );
    expect(await storage.head(`${folder}/full/f/g`)).toBeUndefined();
    expect(await collect(storage.list(`${folder}/full/f`))).toEqual([]);
    await storage.delete([`${folder}/full`, `${folder}/`, `${folder}/full/f/`]);
    expect(await namesIn(folder)).toEqual(['full/f']);
    await storage.delete([`${folder}/`, `${folder}/full/`, `${folder}/full/f`]);
    expect(await storage.head(folder)).toBeUndefined();
  });

  test('a reader sees the old file or the new one, whole', async () => {
    const url = `${newFolder()}/f`;
    const large = randomBytes(3 * 2 ** 20);
    await storage.put(url, OLD);
    const sizes = new Set<number | undefined>();
    let isDone = false;
    const writing = storage.put(url, large).finally(() => (isDone = true));
    while (!isDone) sizes.add((await storage.head(url))?.size);
    await writing;
    expect([...sizes.add(large.length)]).toEqual([OLD.length, large.length]);
  });

  test('a lost reply tells apart writers of the same bytes, and a failed rename leaves no draft', async () => {
    const folder = newFolder();
    await storage.put(`${folder}/f`, OLD);
    proxy.faults.push({ outcome: 'lose the reply', when: isOp('RENAME') });
    expect(await proxied.putIfAbsent(`${folder}/f`, OLD)).toBe(false);
    proxy.faults.push({ outcome: 'lose the reply', when: isOp('RENAME') });
    await proxied.put(`${folder}/f`, NEW);
    proxy.faults.push({ outcome: exception('NSQuotaExceededException'), when: isOp('RENAME') });
    await expect(proxied.put(`${folder}/f`, OLD)).rejects.toThrow('a quota is used up');
    expect([await namesIn(folder), await storage.read(`${folder}/f`)]).toEqual([['f'], NEW]);
  });

  test('a rename without options, as HttpFS makes it, commits and never replaces', async () => {
    const folder = newFolder();
    const dropOptions = (request: { url?: string }) => {
      request.url = request.url!.replace(/&renameoptions=\w+/, '');
      return false;
    };
    proxy.faults.push({ outcome: 'break off', when: dropOptions });
    expect(await proxied.putIfAbsent(`${folder}/a/f`, OLD)).toBe(true);
    expect(await proxied.putIfAbsent(`${folder}/a/f`, NEW)).toBe(false);
    await expect(proxied.put(`${folder}/a/f`, NEW)).rejects.toMatchObject({ code: 'NOT_SUPPORTED' });
    await expect(proxied.putIfAbsent(`${folder}/a`, NEW)).rejects.toThrow('a folder has that name');
    expect([await namesIn(folder), await storage.read(`${folder}/a/f`)]).toEqual([['a/f'], OLD]);
  });

  test('no byte of a replacement of the same size is passed on', async () => {
    const url = `${newFolder()}/f`;
    await storage.put(url, OLD);
    const file = (await storage.head(url))!;
    await storage.put(url, NEW);
    await asSuperuser(url, `SETTIMES&modificationtime=${file.modifiedAt}`);
    const consume = vi.fn<typeof buffer>(buffer);
    await expect(storage.streamRange(file, { start: 0, end: 3 }, consume)).rejects.toThrow('was replaced');
    expect(consume).not.toHaveBeenCalled();
  });

  test('what the user may not do is denied, and a web server is no empty cluster', async () => {
    for (const bytes of [OLD, randomBytes(8 * 2 ** 20)])
      await expect(storage.put('hdfs://prod/f', bytes)).rejects.toMatchObject({ code: 'STORAGE_DENIED' });
    proxy.faults.push({ outcome: { status: 404, body: 'Not found' } });
    await expect(proxied.head(newFolder())).rejects.toThrow('does not answer as WebHDFS');
  });

  test('without a catalog, a webhdfs:// URL is its own endpoint', async () => {
    vi.stubEnv('HADOOP_USER_NAME', 'weir');
    const url = `${newFolder()}/f`;
    await storage.put(url, OLD);
    const direct = store.endpoint.replace('http:', 'webhdfs:') + pathOf(url);
    expect(await new DefaultStorage().storageFor(direct).read(direct)).toEqual(OLD);
  });
});

describe('in a catalog', () => {
  let weir: TestWeir;
  let tables = 0;

  beforeAll(async () => {
    weir = await startWeir();
    await weir.sql(`
      CREATE STORAGE CREDENTIAL h WITH (hdfs_user = 'weir', endpoint = '${cluster.endpoint}');
      CREATE EXTERNAL LOCATION l URL '${store.root}' WITH (STORAGE CREDENTIAL h);
      CREATE CATALOG c; CREATE SCHEMA c.s`);
  });
  afterAll(() => weir?.stop());

  const actAs = (user: string) =>
    weir.sql(`ALTER STORAGE CREDENTIAL h WITH (hdfs_user = '${user}', endpoint = '${cluster.endpoint}')`);

  async function tableAt(location: string, clause = '') {
    const [name, subject] = [`c.s.t${++tables}`, `m_subject_${tables}`];
    await weir.sql(`
      CREATE TABLE ${name} (id INT, who STRING) ${clause} LOCATION '${location}';
      INSERT INTO ${name} VALUES (1, '${subject}'), (2, 'z');
      ALTER TABLE ${name} ALTER COLUMN who SET TAGS ('person' = 'id')`);
    const erase = async (user = 'hdfs') => {
      await actAs(user);
      return (
        await weir.rows(`ERASE '${subject}' BY TAG person IN TABLE ${name}`).finally(() => actAs('weir'))
      )[0];
    };
    return { name, subject, erase };
  }

  async function takeSnapshot(url: string, name = 'daily') {
    await asSuperuser(url, 'ALLOWSNAPSHOT');
    await asSuperuser(url, `CREATESNAPSHOT&snapshotname=${name}`);
    return () => asSuperuser(url, `DELETESNAPSHOT&snapshotname=${name}`, 'DELETE');
  }

  const blockedBy = (words: string) => ({
    outcome: 'BLOCKED',
    blocked_by: expect.arrayContaining([expect.stringContaining(words)]),
  });
  const ERASED = { outcome: 'ERASED', blocked_by: [] };

  test('one cluster under a second name or address cannot overlap itself', async () => {
    const [first, second] = cluster.endpoint.split(',');
    await weir.sql(`
      CREATE STORAGE CREDENTIAL one WITH (hdfs_user = 'weir', endpoint = '${second}/');
      CREATE STORAGE CREDENTIAL both WITH (hdfs_user = 'ana', endpoint = '${second}, ${first}/webhdfs/v1');
      CREATE STORAGE CREDENTIAL other WITH (hdfs_user = 'weir', endpoint = '${proxy.endpoint}')`);
    const create = (url: string, credential: string) =>
      `CREATE EXTERNAL LOCATION again URL '${url}' WITH (STORAGE CREDENTIAL ${credential})`;
    for (const url of [
      'hdfs://nn1.example:9000/lake',
      'webhdfs://nn2.example:50070/lake/store/t',
      'hdfs://PROD/lake',
    ]) {
      for (const credential of ['h', 'one', 'both', 'other'])
        expect(await weir.refusal(create(url, credential)), url).toMatchObject({ code: 'LOCATION_OVERLAP' });
    }
    for (const path of ['/.reserved/raw/lake', '/.reserved/.inodes/16386', '/.snapshot/s/lake', '/a:b'])
      expect(await weir.refusal(create(`hdfs://prod${path}`, 'h'))).toMatchObject({
        code: 'INVALID_ARGUMENT',
      });
    expect((await weir.refusal(create('swebhdfs://x/y', 'h'))).message).toContain('needs an https endpoint');
    await weir.sql(`${create('hdfs://prod:9000/lake/store2', 'other')}; DROP EXTERNAL LOCATION again`);
  });

  test('a snapshot of a folder above blocks an erasure until its owner deletes it', async () => {
    const folder = newFolder();
    await store.makeFolder(folder);
    await takeSnapshot(folder, 'before');
    const { name, erase } = await tableAt(`${folder}/deep/t`);
    const deleteSnapshot = await takeSnapshot(folder);
    expect(await erase()).toMatchObject(blockedBy(`the snapshot ${pathOf(folder)}/.snapshot/daily`));
    expect(await weir.rows(`SELECT id FROM ${name}`)).toEqual([{ id: 2 }]);
    await deleteSnapshot();
    expect(await erase()).toMatchObject(ERASED);
    await takeSnapshot(folder, 'clean');
    expect(await erase()).toMatchObject({ outcome: 'NOT_FOUND', blocked_by: [] });
  });

  test("so does a snapshot of a partition's folder", async () => {
    const folder = newFolder();
    const { erase } = await tableAt(folder, 'PARTITIONED BY (id)');
    await takeSnapshot(`${folder}/id=1`);
    expect(await erase()).toMatchObject(blockedBy('/id=1/.snapshot/daily'));
  });

  test('so does a snapshot that has the table under a former name', async () => {
    const folder = newFolder();
    const { name, erase } = await tableAt(`${folder}/staging/t`);
    await takeSnapshot(folder);
    await weir.sql(`DROP TABLE ${name}`);
    await asSuperuser(`${folder}/staging`, `RENAME&destination=${pathOf(folder)}/live`);
    await weir.sql(`CREATE TABLE ${name} LOCATION '${folder}/live/t';
      ALTER TABLE ${name} ALTER COLUMN who SET TAGS ('person' = 'id')`);
    expect(await erase()).toMatchObject(blockedBy('/.snapshot/daily'));
  });

  test('so does a snapshot of a folder that the table was moved out of, which only a superuser can rule out', async () => {
    const [from, to] = [newFolder(), newFolder()];
    const { name, erase } = await tableAt(`${from}/a/b/t`);
    const deleteSnapshot = await takeSnapshot(from);
    await weir.sql(`DROP TABLE ${name}`);
    await asSuperuser(`${from}/a/b/t`, `RENAME&destination=${pathOf(to)}`);
    await asSuperuser(`${from}/a`, 'DELETE&recursive=true', 'DELETE');
    await weir.sql(`CREATE TABLE ${name} LOCATION '${to}';
      ALTER TABLE ${name} ALTER COLUMN who SET TAGS ('person' = 'id')`);
    expect(await erase()).toMatchObject(blockedBy(`the snapshot ${pathOf(from)}/.snapshot/daily`));
    await deleteSnapshot();
    expect(await erase('weir')).toMatchObject(blockedBy('only an HDFS superuser'));
    expect(await erase()).toMatchObject({ blocked_by: [] });
  });

  test('so do the trash, a snapshot of the trash, and a trash that cannot be read', async () => {
    const [folder, home] = [newFolder(), 'hdfs://prod/user/weir'];
    // The second folder of one name gets the time added to it.
    await storage.put(`${folder}/t/harmless`, OLD);
    await cluster.command(`trash weir ${pathOf(folder)}/t`);
    const { name, subject, erase } = await tableAt(`${folder}/t`);
    await weir.sql(`DROP TABLE ${name}`);
    await cluster.command(`trash weir ${pathOf(folder)}/t`);
    await weir.sql(`CREATE TABLE ${name} (id INT, who STRING) LOCATION '${folder}/t';
      INSERT INTO ${name} VALUES (1, '${subject}'); ALTER TABLE ${name} ALTER COLUMN who SET TAGS ('person' = 'id')`);
    expect(await erase()).toMatchObject(blockedBy('the trash /user/weir/.Trash'));

    const deleteSnapshot = await takeSnapshot(home);
    await asSuperuser(`${home}/.Trash`, 'DELETE&recursive=true', 'DELETE');
    expect(await erase()).toMatchObject(blockedBy('the snapshot /user/weir/.snapshot/daily'));
    await deleteSnapshot();

    await asSuperuser('hdfs://prod/user/ana', 'MKDIRS&permission=700');
    expect(await erase('weir')).toMatchObject(blockedBy("every user's trash"));
    await asSuperuser('hdfs://prod/user/ana', 'SETPERMISSION&permission=755');
    expect(await erase()).toMatchObject(ERASED);
  });

  const resume = async (row: Record<string, unknown> | undefined) =>
    (await weir.rows(`RESUME ERASURE '${String(row?.['erasure_id'])}'`))[0];
  const dataFilesIn = async (url: string) => (await namesIn(url)).filter((name) => name.endsWith('.parquet'));
  const move = (from: string, to: string) => asSuperuser(from, `RENAME&destination=${pathOf(to)}`);

  test.each([
    ['under its name', '', false],
    ['under another name, into a partition', 'PARTITIONED BY (who)', true],
  ])('a snapshot blocks that has a file which was moved into the table %s', async (_, clause, isRenamed) => {
    const [staging, folder] = [newFolder(), newFolder()];
    const { name, subject } = await tableAt(folder, clause);
    const file = (await dataFilesIn(folder)).find((one) => !one.startsWith('who=z'))!;
    await storage.put(`${staging}/other.parquet`, OLD);
    const staged = `${staging}/${isRenamed ? 'upload' : file}`;
    await move(`${folder}/${file}`, staged);
    const deleteSnapshot = await takeSnapshot(staging);
    await move(staged, `${folder}/${file}`);
    await storage.delete([`${staging}/other.parquet`]);

    // This run sees no snapshot of another user, and leaves neither the file nor its name.
    const [first] = await weir.rows(`ERASE '${subject}' BY TAG person IN TABLE ${name}`);
    expect(first).toMatchObject({ ...blockedBy('only an HDFS superuser'), files_removed: 1 });
    await actAs('hdfs');
    onTestFinished(async () => void (await actAs('weir')));
    expect(await resume(first)).toMatchObject(blockedBy(`the snapshot ${pathOf(staging)}/.snapshot/daily`));
    if (isRenamed) {
      await weir.sql(`ALTER TABLE ${name} ALTER COLUMN who UNSET TAGS (person)`);
      await asSuperuser(folder, 'DELETE&recursive=true', 'DELETE');
    }
    expect(await resume(first)).toMatchObject({ outcome: isRenamed ? 'UNREACHED' : 'BLOCKED' });
    await deleteSnapshot();
    expect(await resume(first)).toMatchObject(ERASED);
  });

  test.each(['a vacuumed file', 'a file that no commit names', 'a copy of a commit'])(
    "the trash blocks that has %s under the table's former path",
    async (kind) => {
      const [from, to] = [newFolder(), newFolder()];
      const { name, erase } = await tableAt(from);
      let [file = ''] = await dataFilesIn(from);
      await weir.sql(`DELETE FROM ${name} WHERE id = 1; DROP TABLE ${name}`);
      if (kind !== 'a vacuumed file') {
        const source = kind === 'a copy of a commit' ? `_delta_log/${'1'.padStart(20, '0')}.json` : file;
        file = source.replace(/[^/]*\./, 'copy.');
        await storage.put(`${from}/${file}`, await storage.read(`${from}/${source}`));
      }
      await cluster.command(`trash weir ${pathOf(from)}/${file}`);
      await move(from, to);
      await weir.sql(`CREATE TABLE ${name} LOCATION '${to}';
        ALTER TABLE ${name} ALTER COLUMN who SET TAGS ('person' = 'id')`);
      expect(await erase()).toMatchObject(blockedBy('the trash /user/weir/.Trash'));
      await asSuperuser('hdfs://prod/user/weir/.Trash', 'DELETE&recursive=true', 'DELETE');
      expect(await erase()).toMatchObject({ blocked_by: [] });
    },
  );

  test("what is trashed from a folder that still stands is not the table's", async () => {
    const [folder, other] = [newFolder(), newFolder()];
    const { erase } = await tableAt(folder);
    await storage.put(
      `${other}/own.parquet`,
      await storage.read(`${folder}/${(await dataFilesIn(folder))[0]}`),
    );
    await cluster.command(`trash weir ${pathOf(other)}/own.parquet`);
    expect(await erase()).toMatchObject(ERASED);
  });

  test('what a crash leaves of an upload blocks', async () => {
    const folder = newFolder();
    const { erase } = await tableAt(folder);
    const bytes = await storage.read(`${folder}/${(await dataFilesIn(folder))[0]}`);
    const draft = `${folder}/.f.parquet.${randomUUID()}.tmp`;
    await storage.put(draft, new Uint8Array());
    expect(await erase()).toMatchObject(blockedBy('may be an unfinished upload'));
    await storage.put(draft, bytes.subarray(0, -20));
    expect(await erase()).toMatchObject(blockedBy('cannot be decoded'));
    await storage.delete([draft]);
    expect(await erase()).toMatchObject({ blocked_by: [] });
  });

  test('a router is known by its mount points, or by the operations that it lacks', async () => {
    const FileStatus = [{ pathSuffix: 'lake', type: 'DIRECTORY', length: 0, fileId: 0 }];
    const listing = {
      DirectoryListing: { partialListing: { FileStatuses: { FileStatus } }, remainingEntries: 0 },
    };
    const outcome = {
      status: 200,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(listing),
    };
    proxy.faults.push({ outcome, when: isOp('LISTSTATUS_BATCH') });
    expect(await proxied.versions!.blindSpots!(newFolder())).toEqual([
      expect.stringContaining('is a router'),
    ]);
    proxy.faults.push({ outcome: exception('UnsupportedOperationException', '', 400) });
    await expect(collect(proxied.list(store.root))).rejects.toThrow('as a router does');
  });

  test("an encryption zone's trash is searched, and an empty folder's name counts", async () => {
    const zone = newFolder();
    const { subject, erase } = await tableAt(`${zone}/t`, 'PARTITIONED BY (who)');
    await store.makeFolder(`${zone}/.Trash/ana/270101000000${pathOf(zone)}/t/who=${subject}`);
    expect(await erase()).toMatchObject(blockedBy(`the trash ${pathOf(zone)}/.Trash`));
  });

  test('an endpoint that reports no snapshots is never taken at its word', async () => {
    const body = JSON.stringify({ FileStatus: { type: 'DIRECTORY', length: 0 } });
    proxy.faults.push({
      outcome: { status: 200, headers: { 'content-type': 'application/json' }, body },
      when: ({ url }) => url!.startsWith('/webhdfs/v1/?op=GETFILESTATUS'),
      times: Infinity,
    });
    expect(await proxied.versions!.isEnabled(newFolder())).toBeUndefined();
    expect(await proxied.versions!.blindSpots!(newFolder())).toEqual([
      expect.stringContaining('does not say'),
    ]);
    expect(await storage.versions!.isEnabled(newFolder())).toBe(false);

    const unknown = exception('IllegalArgumentException', '', 400);
    proxy.faults.splice(0, 1, {
      outcome: unknown,
      when: isOp('GETSNAPSHOTTABLEDIRECTORYLIST'),
      times: Infinity,
    });
    expect(await proxied.versions!.blindSpots!(newFolder())).toEqual([
      expect.stringContaining('does not say'),
    ]);
  });

  test("Spark opens the locations that Weir shows and writes into a clone's log, and both commit", async () => {
    const origins = [await cluster.command('address'), store.endpoint.replace('http:', 'webhdfs:')];
    vi.stubEnv('HADOOP_USER_NAME', 'weir');
    const spark = await startSpark({});
    onTestFinished(() => spark.stop());
    for (const [index, origin] of origins.entries()) {
      const [root, name] = [`${origin.toUpperCase()}/lake/spark${index}`, `c.s.spark${index}`];
      await weir.sql(`
        CREATE EXTERNAL LOCATION spark${index} URL '${root}' WITH (STORAGE CREDENTIAL h);
        CREATE TABLE ${name}_source (id INT, part STRING) PARTITIONED BY (part) LOCATION '${root}/source';
        INSERT INTO ${name}_source VALUES (1, 'a+b c:d');
        CREATE TABLE ${name} SHALLOW CLONE ${name}_source LOCATION '${root}/clone'`);
      const [detail] = await weir.rows(`DESCRIBE DETAIL ${name}`);
      const table = `delta.\`${String(detail!['location'])}\``;
      await spark.sql(`INSERT INTO ${table} VALUES (2, 'e;f%')`);
      const rows = [
        { id: 1, part: 'a+b c:d' },
        { id: 2, part: 'e;f%' },
      ];
      expect(await spark.sql(`SELECT * FROM ${table} ORDER BY id`)).toEqual(rows);
      expect(await weir.rows(`SELECT * FROM ${name} ORDER BY id`)).toEqual(rows);
    }
  });

  test('writes go on after a failover, and a standby alone says what to do', async () => {
    const { name } = await tableAt(newFolder());
    await cluster.command('failover');
    onTestFinished(async () => void (await cluster.command('failover')));
    await weir.sql(`INSERT INTO ${name} VALUES (3, 'y')`);
    expect(await weir.rows(`SELECT count(*) AS n FROM ${name}`)).toEqual([{ n: 3 }]);
    await expect(storage.head(store.root)).rejects.toMatchObject({
      message: expect.stringContaining('no NameNode is active'),
      suggestion: expect.stringContaining('List every NameNode'),
    });
    const url = `${newFolder()}/f`;
    expect(await storageOf(store, cluster.endpoint).putIfAbsent(url, OLD)).toBe(true);
  });
});
