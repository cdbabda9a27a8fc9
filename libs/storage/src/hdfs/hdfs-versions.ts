import { posix } from 'node:path';
import { hasCode, WeirError } from '#lib/errors';
import { childUrl, displayUrl, nameOf } from '../location.js';
import type { ByteRange, FileEntry, FileMark, ObjectVersion, VersionedStorage } from '../storage.js';
import { isUnfinished, UNFINISHED_FILE } from '../unfinished-file.js';
import { downloadFile, readFile } from './hdfs-reads.js';
import { etagOf } from './hdfs-statuses.js';
import { type Found, KeptCopies } from './kept-copies.js';
import type { WebHdfs } from './webhdfs.js';

const READ_COPIES = "read access to the cluster's snapshots and to every user's trash";
/** The time that the trash added to a name, where the name tells how to read the file. */
const TRASH_TIME = /(?<=_delta_log|\.json|\.parquet|\.crc)\d{13}(?=\/|$)/g;

const keeperOf = ({ snapshot, trash }: Found): string | undefined =>
  snapshot === undefined ? trash && `the trash ${trash}` : `the snapshot ${snapshot}`;

function versionOf(url: string, found: Found): ObjectVersion {
  const by = keeperOf(found);
  return {
    url,
    versionId: found.path,
    isLatest: !by,
    isDeleteMarker: false,
    size: found.status.length,
    modifiedAt: found.status.modificationTime,
    ...(by && { held: { by, isReadable: true } }),
  };
}

/** The copies in snapshots and in the trash, of which Weir deletes none. A version's id is the copy's path. */
export class HdfsVersions implements VersionedStorage {
  readonly permissions = { check: READ_COPIES, list: READ_COPIES, read: READ_COPIES };

  constructor(
    private readonly hdfs: WebHdfs,
    private readonly filesIn: (folderUrl: string) => AsyncIterable<FileEntry>,
  ) {}

  async blindSpots(folderUrl: string): Promise<string[]> {
    const copies = new KeptCopies(this.hdfs, folderUrl);
    if (!(await copies.areSnapshotsReported()))
      return ['the HDFS endpoint does not say which folders have snapshots'];
    if (await copies.isBehindRouter())
      return [
        "the HDFS endpoint is a router, which hides its clusters' snapshots and trash (use the table's own NameNodes)",
      ];
    return (await copies.isSuperuser())
      ? []
      : ['only an HDFS superuser sees the snapshots of every folder that the table may have been moved from'];
  }

  async unfinishedUploads(folderUrl: string): Promise<string | undefined> {
    for await (const { url, size } of this.filesIn(folderUrl))
      if (isUnfinished(url, size)) return UNFINISHED_FILE;
    return undefined;
  }

  async *keptElsewhere(folderUrl: string, files: readonly FileMark[]): AsyncIterable<ObjectVersion> {
    const marks = new Map<string, FileMark>();
    for (const file of files.filter(({ size }) => size > 0)) {
      if (file.url !== undefined) marks.set(`${file.size}/${nameOf(file.url)}`, file);
      const key = `${file.size} ${file.modifiedAt}`;
      if (marks.get(key)?.url === undefined) marks.set(key, file);
    }
    for await (const found of new KeptCopies(this.hdfs, folderUrl).elsewhere()) {
      const { length, modificationTime } = found.status;
      const path = found.formerPath.replace(TRASH_TIME, '');
      const mark =
        marks.get(`${length}/${posix.basename(path)}`) ?? marks.get(`${length} ${modificationTime}`);
      const inLog = /\/_delta_log\/.*/s.exec(path)?.[0];
      if (mark || (found.isOrphan && (inLog || path.endsWith('.parquet'))))
        yield versionOf(mark?.url ?? childUrl(folderUrl, (inLog ?? path).slice(1)), found);
    }
  }

  async isEnabled(url: string): Promise<boolean | undefined> {
    const copies = new KeptCopies(this.hdfs, url);
    try {
      // Searching these is slow, and only an erasure needs it.
      for await (const _ of copies.otherSnapshots()) return true;
      for await (const found of copies.contents()) if (keeperOf(found)) return true;
      return (await copies.areSnapshotsReported()) ? false : undefined;
    } catch (error) {
      if (hasCode(error, 'STORAGE_DENIED')) return undefined;
      throw error;
    }
  }

  async *list(folderUrl: string): AsyncIterable<ObjectVersion> {
    // A file that many snapshots share is searched once.
    const seen = new Set<string>();
    for await (const found of new KeptCopies(this.hdfs, folderUrl).contents()) {
      const { status, trash, names } = found;
      const [by, isFolder] = [keeperOf(found), status.type === 'DIRECTORY'];
      const url = childUrl(folderUrl, trash ? names.replace(TRASH_TIME, '') : names) + (isFolder ? '/' : '');
      const identity = `${url} ${etagOf(status)}`;
      if (by ? seen.has(identity) : isFolder) continue;
      if (by) seen.add(identity);
      yield versionOf(url, found);
    }
  }

  async read({ url, versionId }: ObjectVersion, range?: ByteRange): Promise<Uint8Array> {
    return url.endsWith('/') ? new Uint8Array() : readFile(this.hdfs, url, versionId, range);
  }

  download({ url, versionId }: ObjectVersion, localPath: string): Promise<void> {
    return downloadFile(this.hdfs, url, versionId, localPath);
  }

  delete([first]: readonly ObjectVersion[]): Promise<void> {
    if (!first) return Promise.resolve();
    const problem = `Cannot delete a copy of ${displayUrl(first.url)}: Weir leaves snapshots and the trash alone`;
    return Promise.reject(new WeirError('STORAGE_DENIED', problem));
  }
}
