import { createReadStream, createWriteStream } from 'node:fs';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { WeirError } from '#lib/errors';
import type { Session } from '../../../engine/session.js';

/** A small file must not be able to fill the disk. */
const GROWTH = { freeBytes: 64 * 2 ** 20, factor: 200 };

/** Copies a file as UTF-8 with LF, since DuckDB's CSV reader takes only one kind of line end in a file. */
export async function decodeFile(
  session: Session,
  from: { readonly path: string; readonly encoding: string; readonly isGzip: boolean },
  to: string,
): Promise<void> {
  const file = createReadStream(from.path);
  await pipeline(
    file,
    from.isGzip ? createGunzip() : new PassThrough(),
    async function* (chunks: AsyncIterable<Buffer>) {
      const decoder = new TextDecoder(from.encoding, { fatal: true });
      let [isAfterCr, size] = [false, 0];
      for await (const bytes of chunks) {
        session.assertOpen();
        size += bytes.length;
        if (size > Math.max(GROWTH.freeBytes, GROWTH.factor * file.bytesRead))
          throw new WeirError('LIMIT_EXCEEDED', `it unzips to more than ${GROWTH.factor} times its size`, {
            suggestion: 'Unzip it first.',
          });
        const text = decoder.decode(bytes, { stream: true });
        yield (isAfterCr ? text.replace(/^\n/, '') : text).replaceAll(/\r\n?/g, '\n');
        isAfterCr = text.endsWith('\r');
      }
      yield decoder.decode();
    },
    createWriteStream(to),
  );
}
