import { createReadStream, createWriteStream } from 'node:fs';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type { Session } from '../../../engine/session.js';

/** Copies a file as UTF-8 with LF, since DuckDB's CSV reader takes only one kind of line end in a file. */
export async function decodeFile(
  session: Session,
  from: { readonly path: string; readonly encoding: string; readonly isGzip: boolean },
  to: string,
): Promise<void> {
  await pipeline(
    createReadStream(from.path),
    from.isGzip ? createGunzip() : new PassThrough(),
    async function* (chunks: AsyncIterable<Buffer>) {
      const decoder = new TextDecoder(from.encoding, { fatal: true });
      let isAfterCr = false;
      for await (const bytes of chunks) {
        session.assertOpen();
        const text = decoder.decode(bytes, { stream: true });
        yield (isAfterCr ? text.replace(/^\n/, '') : text).replaceAll(/\r\n?/g, '\n');
        isAfterCr = text.endsWith('\r');
      }
      yield decoder.decode();
    },
    createWriteStream(to),
  );
}
