import { downloadTo } from '../download.js';
import { exactly, replacedWhileRead } from '../pinned-read.js';
import type { ByteRange, FileEntry, RangeConsumer } from '../storage.js';
import { readRange } from '../transfer.js';
import { isException } from './hdfs-failures.js';
import { pathOf } from './hdfs-locations.js';
import { etagOf, statusOf } from './hdfs-statuses.js';
import type { Call, WebHdfs } from './webhdfs.js';

// `path` differs from the URL's own for a copy in a snapshot or in the trash.

export function readFile(hdfs: WebHdfs, url: string, path: string, range?: ByteRange): Promise<Uint8Array> {
  const { start = 0, end = Infinity } = range ?? {};
  return readRange<Call>(range, {
    send: (work) => hdfs.call('read', url, work),
    open: async (call) =>
      call.chunksOf(await call.open(path, start, Number.isFinite(end) ? end - start : undefined)),
    isPastEnd: async (error, call) =>
      mayBePastEnd(error) && start >= ((await statusOf(call, path))?.length ?? Infinity),
  });
}

export function downloadFile(hdfs: WebHdfs, url: string, path: string, localPath: string): Promise<void> {
  return downloadTo(localPath, (save) =>
    hdfs.call('download', url, async (call) => save(call.chunksOf(await call.open(path)))),
  );
}

/** WebHDFS has no conditional read, so the file is checked once it is open, and again after its last byte. */
export function streamFileRange<T>(
  hdfs: WebHdfs,
  file: FileEntry,
  range: ByteRange,
  consume: RangeConsumer<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  const path = pathOf(file.url);
  const stream = async (call: Call): Promise<T> => {
    const assertSame = async (): Promise<void> => {
      const now = await statusOf(call, path);
      const isSame = file.etag
        ? now && etagOf(now) === file.etag
        : now?.length === file.size && now.modificationTime === file.modifiedAt;
      if (!isSame) throw replacedWhileRead(file.url);
    };
    const reply = await call
      .open(path, range.start, range.end - range.start)
      .catch(async (error: unknown) => {
        if (mayBePastEnd(error)) await assertSame();
        throw error;
      });
    // Reading the reply reports its failure. Until then nothing else listens.
    reply.on('error', () => {});
    async function* chunks(): AsyncIterable<Uint8Array> {
      yield* exactly(file.url, range, call.chunksOf(reply));
      await assertSame();
    }
    try {
      await assertSame();
      return await consume(chunks());
    } finally {
      reply.destroy();
    }
  };
  return hdfs.call('read', file.url, stream, signal);
}

const mayBePastEnd = (error: unknown): boolean => isException(error, 'IOException', 'EOFException');
