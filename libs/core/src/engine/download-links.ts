import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { diskFailure } from '#lib/storage';

/** Lends downloaded files to an engine that is denied their folder, since that holds every table's. */
export class DownloadLinks {
  private readonly links: string[] = [];
  private isClosed = false;

  constructor(
    private readonly deniedFolder: string | undefined,
    private readonly scratch: string,
  ) {}

  get count(): number {
    return this.links.length;
  }

  /** A path by which the engine may read the file. Any but a download keeps its own. */
  async pathOf(file: string): Promise<string> {
    if (path.dirname(file) !== this.deniedFolder) return file;
    // A hard link, since DuckDB follows a symbolic one before it checks the path.
    const link = path.join(this.scratch, randomUUID());
    await fs.link(file, link).catch((error: unknown) => Promise.reject(diskFailure(error)));
    this.links.push(link);
    if (this.isClosed) await this.close();
    return link;
  }

  /** A link would keep its file on the disk after the cache has evicted it. */
  async removeAllButFirst(count: number): Promise<void> {
    await Promise.all(this.links.splice(count).map((link) => fs.rm(link, { force: true })));
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.removeAllButFirst(0);
  }
}
