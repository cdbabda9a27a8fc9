import { createRequire } from 'node:module';
import zlib from 'node:zlib';
import type { CompressionCodec } from 'hyparquet';
import { snappyDecompressor } from './snappy.js';

export type Decompress = (compressed: Uint8Array, length: number) => Uint8Array;

/** Node has zstd from 22.15 on. */
const nativeZstd = (zlib as { zstdDecompressSync?: typeof zlib.gunzipSync }).zstdDecompressSync;

function rareCodecs(): typeof import('hyparquet-compressors') {
  return createRequire(import.meta.url)('hyparquet-compressors');
}

/** For one file only, since it may keep a buffer. A result may be overwritten by the next call. */
export function decompressorFor(codec: CompressionCodec): Decompress {
  const native =
    (inflate: typeof zlib.gunzipSync): Decompress =>
    (compressed, length) =>
      inflate(compressed, { maxOutputLength: length, chunkSize: Math.max(length, 1024) });
  switch (codec) {
    case 'UNCOMPRESSED':
      return (bytes) => bytes;
    case 'SNAPPY':
      return snappyDecompressor();
    case 'GZIP':
      return native(zlib.gunzipSync);
    case 'BROTLI':
      return native(zlib.brotliDecompressSync);
    case 'ZSTD':
      return nativeZstd ? native(nativeZstd) : (compressed) => rareCodecs().decompressZstd(compressed);
    case 'LZ4':
      return rareCodecs().decompressLz4;
    case 'LZ4_RAW':
      return rareCodecs().decompressLz4Raw;
    default:
      throw new Error(`its compression, ${codec}, is not supported`);
  }
}
