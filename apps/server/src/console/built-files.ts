import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';

const FOLDER = join(dirname(createRequire(import.meta.url).resolve('weir/package.json')), 'dist/console');
const ASSET_NAME = /^\w[\w.-]{0,200}$/;
const MEDIA_TYPES = new Map([
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
  ['.txt', 'text/plain; charset=utf-8'],
]);

export interface Asset {
  readonly mediaType: string;
  readonly plain: Buffer;
  readonly gzipped: Buffer;
}

/** What `npm run build` made of apps/console. */
@Injectable()
export class BuiltFiles {
  private readonly assets = new Map<string, Promise<Asset>>();

  page(): Promise<Buffer> {
    return read('index.html', 'The console has not been built. Run `npm run build`');
  }

  /** An asset's name holds a digest of its content, so it is read and compressed once. */
  asset(name: string): Promise<Asset> {
    let asset = this.assets.get(name);
    if (!asset) {
      asset = load(name);
      this.assets.set(name, asset);
      asset.catch(() => this.assets.delete(name));
    }
    return asset;
  }
}

async function load(name: string): Promise<Asset> {
  const absence = 'The console has no such file';
  const mediaType = MEDIA_TYPES.get(extname(name));
  if (!mediaType || !ASSET_NAME.test(name)) throw new WeirError('NOT_FOUND', absence);
  const plain = await read(join('assets', name), absence);
  return { mediaType, plain, gzipped: await promisify(gzip)(plain) };
}

function read(path: string, absence: string): Promise<Buffer> {
  return readFile(join(FOLDER, path)).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new WeirError('NOT_FOUND', absence) : error;
  });
}
