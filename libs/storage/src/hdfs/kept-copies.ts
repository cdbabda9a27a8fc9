import { posix } from 'node:path';
import { collect, readAhead } from '../read-ahead.js';
import { isException, Refusal } from './hdfs-failures.js';
import { pathOf } from './hdfs-locations.js';
import { CALLS_AT_ONCE, childrenOf, type FileStatus, statusOf } from './hdfs-statuses.js';
import type { WebHdfs } from './webhdfs.js';

/** A file or a folder, and what keeps it if it is a copy. */
export interface Found {
  readonly path: string;
  readonly status: FileStatus;
  readonly snapshot?: string | undefined;
  readonly trash?: string | undefined;
}

export interface Stray extends Found {
  readonly formerPath: string;
  readonly isOrphan: boolean;
}

/** A name, or a test of names. */
type Step = string | ((name: string) => boolean);

interface SnapshotDiff {
  readonly SnapshotDiffReport?: {
    readonly diffList?: {
      readonly type: string;
      readonly sourcePath: string;
    }[];
  };
}

interface Snapshottables {
  readonly SnapshottableDirectoryList?: { parentFullPath: string | null; dirStatus: FileStatus }[] | null;
}

const ANY: Step = () => true;
const CHECKPOINT: Step = (name) => /^(Current|\d[\d-]*)$/.test(name);
const TRASH = '.Trash';
const ROOT_ID = 16_385;
/** How an older Hadoop, or a proxy, answers an operation that it lacks. */
const NOT_OFFERED = ['IllegalArgumentException', 'UnsupportedOperationException'];
const namesOf = (path: string): string[] => path.split('/').filter((name) => name !== '');
const foldersAbove = (path: string): string[] =>
  namesOf(path).map((_, depth, names) => ['', ...names.slice(0, depth)].join('/'));

/** The trash adds the time to a name that it already has. */
const trashed =
  (wanted: string): Step =>
  (name) =>
    name.startsWith(wanted) && /^(\d{13})?$/.test(name.slice(wanted.length));

/** Finds what a folder holds, and what it held in every snapshot and trash. What it may not read is STORAGE_DENIED. */
export class KeptCopies {
  private readonly path: string;

  constructor(
    private readonly hdfs: WebHdfs,
    private readonly url: string,
  ) {
    this.path = pathOf(url);
  }

  /** The root can always have snapshots, so a server that does not say so of it says so of no folder. */
  async areSnapshotsReported(): Promise<boolean> {
    return (
      (await this.status(''))?.snapshotEnabled === true && (await this.foldersWithSnapshots()) !== undefined
    );
  }

  /** A router joins the folders of several clusters, and gives its mount points no id. */
  async isBehindRouter(): Promise<boolean> {
    const root = await this.root();
    return root.status.fileId !== ROOT_ID || (await this.children(root)).some(({ status }) => !status.fileId);
  }

  /** Only a superuser may ask for a `trusted` attribute, and is told that there is none. */
  isSuperuser(): Promise<boolean> {
    return this.hdfs.call('find the copies of', this.url, async (call) => {
      try {
        await call.json('GET', '', { op: 'GETXATTRS', 'xattr.name': 'trusted.weir', encoding: 'text' });
        return true;
      } catch (error) {
        if (isException(error, 'AccessControlException', ...NOT_OFFERED)) return false;
        if (!isException(error, 'IOException', 'XAttrNotFoundException')) throw error;
        return error.text.includes('not found');
      }
    });
  }

  /** Files, and folders that are empty, each with its path below the folder. */
  async *contents(): AsyncIterable<Found & { readonly names: string }> {
    for await (const folder of this.folders()) yield* this.contentsOf(folder, '');
  }

  /**
   * Every file in a snapshot that has since left its place, and every file in a trash, but for the folder's own.
   * An orphan was trashed from a folder that has since left its place too, which may have been this one.
   */
  async *elsewhere(): AsyncIterable<Stray> {
    const snapshottables = (await this.foldersWithSnapshots()) ?? [];
    for (const of of new Set(['', ...snapshottables])) {
      const status = await this.status(of);
      for (const snapshot of status ? await this.snapshotsOf({ path: of, status }) : [])
        for await (const [names, gone] of this.goneFrom(of, snapshot))
          yield* this.filesIn(gone, `${of}/${names}`);
    }
    const root = await this.root();
    for (const steps of await this.trashes(snapshottables)) {
      for await (const checkpoint of this.matching(root, [...steps, CHECKPOINT]))
        yield* this.trashedIn(checkpoint, '', checkpoint.status.fileId ?? 0);
    }
  }

  /** Ids only grow, and the trash makes the folders above what it takes, so those are newer than its checkpoint. */
  private async *trashedIn(folder: Found, formerPath: string, checkpointId: number): AsyncIterable<Stray> {
    for (const child of await this.children(folder)) {
      const { type, pathSuffix, fileId = Infinity } = child.status;
      const path = `${formerPath}/${pathSuffix}`;
      if (type !== 'DIRECTORY' || fileId < checkpointId || path === this.path)
        yield* this.filesIn(child, path);
      else if (((await this.status(path))?.fileId ?? Infinity) < fileId)
        yield* this.trashedIn(child, path, checkpointId);
      else yield* this.filesIn(child, path, true);
    }
  }

  private async *filesIn(found: Found, formerPath: string, isOrphan = false): AsyncIterable<Stray> {
    if (`${formerPath}/`.startsWith(`${this.path}/`)) return;
    if (found.status.type === 'FILE') yield { ...found, formerPath, isOrphan };
    if (found.status.type !== 'DIRECTORY') return;
    for (const child of await this.children(found))
      yield* this.filesIn(child, `${formerPath}/${child.status.pathSuffix}`, isOrphan);
  }

  private async *folders(): AsyncIterable<Found> {
    const [root, names] = [await this.root(), namesOf(this.path)];
    yield* this.matching(root, names);
    yield* this.underFormerNames();
    for (const steps of await this.trashes())
      yield* this.matching(root, [...steps, ANY, ...names.map(trashed)]);
  }

  /** The ways to the trashes. Each holds checkpoints, and each of those holds whole paths. */
  private async trashes(snapshottables: readonly string[] = []): Promise<Step[][]> {
    const homes = new Set(['/user', await this.folderOfHomes()]);
    // An encryption zone, or a folder with snapshots, has a trash of its own for each user.
    const zones = new Set([...foldersAbove(this.path), this.path, ...snapshottables]);
    return [
      ...[...homes].map((path) => [...namesOf(path), ANY, TRASH]),
      ...[...zones].map((path) => [...namesOf(path), TRASH, ANY]),
    ];
  }

  /** Where the steps lead from a folder, as it is and in each snapshot on the way. */
  private async *matching(from: Found, steps: readonly Step[]): AsyncIterable<Found> {
    const [step, ...rest] = steps;
    if (from.status.type !== 'DIRECTORY') return;
    if (step === undefined) return yield from;
    for (const snapshot of await this.snapshotsOf(from)) yield* this.matching(snapshot, steps);
    if (typeof step === 'string') {
      const path = `${from.path}/${step}`;
      const status = await this.status(path);
      const trash = step === TRASH && typeof rest[0] === 'function' ? path : from.trash;
      if (status) yield* this.matching({ ...from, path, status, trash }, rest);
      return;
    }
    const children = (await this.children(from)).filter(({ status }) => step(status.pathSuffix));
    for await (const found of readAhead(children, CALLS_AT_ONCE, (child) =>
      collect(this.matching(child, rest)),
    ))
      yield* found;
  }

  /** A folder keeps its id when it is moved, so it is sought among all that has left its place since a snapshot. */
  private async *underFormerNames(): AsyncIterable<Found> {
    const id = (await this.status(this.path))?.fileId;
    for await (const { of, snapshot } of this.otherSnapshots()) {
      for await (const [, gone] of this.goneFrom(of, snapshot)) yield* this.withId(gone, id);
    }
  }

  /** Each with its path below the snapshot's folder. */
  private async *goneFrom(of: string, snapshot: Found): AsyncIterable<[names: string, Found]> {
    const gone = await this.goneSince(of, snapshot.status.pathSuffix);
    const statuses = readAhead(gone, CALLS_AT_ONCE, async (names) => {
      const path = `${snapshot.path}/${names}`;
      return { names, path, status: await this.status(path) };
    });
    for await (const { names, path, status } of statuses)
      if (status) yield [names, { ...snapshot, path, status }];
  }

  private async *withId(from: Found, id: number | undefined): AsyncIterable<Found> {
    if (from.status.type !== 'DIRECTORY') return;
    if (from.status.fileId === id) return yield from;
    for (const child of await this.children(from)) yield* this.withId(child, id);
  }

  /** The snapshots in the cluster that do not have the folder under its present name, each with its folder's path. */
  async *otherSnapshots(): AsyncIterable<{ of: string; snapshot: Found }> {
    const own = await this.status(this.path);
    if (!own) return;
    const above = foldersAbove(this.path);
    for (const of of new Set([...above, ...((await this.foldersWithSnapshots()) ?? [])])) {
      const status = `${of}/`.startsWith(`${this.path}/`) ? undefined : await this.status(of);
      for (const snapshot of status ? await this.snapshotsOf({ path: of, status }) : []) {
        const same = above.includes(of) && (await this.status(snapshot.path + this.path.slice(of.length)));
        if (!same || own.fileId === undefined || same.fileId !== own.fileId) yield { of, snapshot };
      }
    }
  }

  private async *contentsOf(folder: Found, names: string): AsyncIterable<Found & { readonly names: string }> {
    for (const snapshot of await this.snapshotsOf(folder)) yield* this.contentsOf(snapshot, names);
    const children = await this.children(folder);
    if (children.length === 0 && names !== '') yield { ...folder, names };
    for (const child of children) {
      const below = posix.join(names, child.status.pathSuffix);
      if (child.status.type === 'DIRECTORY') yield* this.contentsOf(child, below);
      else if (child.status.type === 'FILE') yield { ...child, names: below };
    }
  }

  private async snapshotsOf(folder: Found): Promise<Found[]> {
    if (!folder.status.snapshotEnabled || folder.snapshot !== undefined) return [];
    const snapshots = await this.children({ ...folder, path: `${folder.path}/.snapshot` });
    return snapshots.map((found) => ({ ...found, snapshot: found.path }));
  }

  private async children(folder: Found): Promise<Found[]> {
    const statuses = await childrenOf(this.hdfs, this.url, folder.path);
    return statuses.map((status) => ({ ...folder, path: `${folder.path}/${status.pathSuffix}`, status }));
  }

  private async root(): Promise<Found> {
    return { path: '', status: (await this.status(''))! };
  }

  private status(path: string): Promise<FileStatus | undefined> {
    return this.hdfs.call('find the copies of', this.url, (call) => statusOf(call, path));
  }

  /** What was moved out of the snapshot's folder counts as deleted. */
  private goneSince(path: string, snapshot: string): Promise<string[]> {
    return this.hdfs.call('find the copies of', this.url, async (call) => {
      const query = { op: 'GETSNAPSHOTDIFF', oldsnapshotname: snapshot, snapshotname: '' };
      const changes = ((await call.json('GET', path, query)) as SnapshotDiff)?.SnapshotDiffReport?.diffList;
      if (!Array.isArray(changes)) throw new Refusal(200);
      return changes.flatMap(({ type, sourcePath }) =>
        ['RENAME', 'DELETE'].includes(type) ? sourcePath : [],
      );
    });
  }

  /** For all but a superuser, only the user's own. Undefined where the endpoint lists none. */
  private foldersWithSnapshots(): Promise<string[] | undefined> {
    return this.hdfs.call('find the copies of', this.url, async (call) => {
      const reply = (await call
        .json('GET', '', { op: 'GETSNAPSHOTTABLEDIRECTORYLIST' })
        .catch((error: unknown) =>
          isException(error, ...NOT_OFFERED) ? undefined : Promise.reject(error),
        )) as Snapshottables | undefined;
      if (reply?.SnapshottableDirectoryList === undefined) return undefined;
      return (reply.SnapshottableDirectoryList ?? []).map(({ parentFullPath, dirStatus }) =>
        ['', ...namesOf(`${parentFullPath ?? ''}/${dirStatus.pathSuffix}`)].join('/'),
      );
    });
  }

  private folderOfHomes(): Promise<string> {
    return this.hdfs.call('find the copies of', this.url, async (call) => {
      const reply = (await call.json('GET', '', { op: 'GETHOMEDIRECTORY' })) as { Path: string };
      return posix.dirname(reply.Path);
    });
  }
}
