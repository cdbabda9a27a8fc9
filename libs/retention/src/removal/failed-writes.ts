import { Injectable } from '@nestjs/common';
import { DroppedStore, Lake, SecurableStore, TableWrites } from '#lib/catalog/internal';
import { neededFiles, removeFiles, writeIdOf, type SizedFile, type Snapshot } from '#lib/core';
import { hasCode, WeirError } from '#lib/errors';
import type { SecurableKind } from '#lib/policy';
import { Database } from '#lib/store/internal';
import type { TableFolder } from './clone-needs.js';
import { Remover } from './remover.js';

const HOLDERS: readonly SecurableKind[] = ['TABLE', 'VOLUME'];

/** Deletes the files of writes that never committed. A file is a write's own if its name holds the write's id. */
@Injectable()
export class FailedWrites {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly dropped: DroppedStore,
    private readonly lake: Lake,
    private readonly writes: TableWrites,
    private readonly remover: Remover,
  ) {}

  async sweep(location: string, ids: readonly string[], signal: AbortSignal | undefined): Promise<void> {
    const dead = await this.writes.abandon(location, ids, Number.MAX_SAFE_INTEGER);
    const table = await this.tableAt(location);
    const storage = await this.lake.table(location).storage();
    const own: SizedFile[] = [];
    let holdsOtherLog = false;
    for await (const file of storage.list(location, { recursive: true })) {
      if (dead.has(writeIdOf(file.url) ?? '') && !file.isLink) own.push(file);
      holdsOtherLog ||= file.url.includes('/_delta_log/', location.length + 1);
    }

    if (table) {
      const snapshot = await this.lake.table(location).snapshot();
      await this.remover.remove(table, await unnamedBy(snapshot, own), { snapshot, signal });
    } else if (!holdsOtherLog) await this.removeUnregistered(location, own, signal);
    await this.writes.swept([...dead]);
  }

  /** A dropped managed table counts, since holds still protect it. */
  private tableAt(location: string): Promise<TableFolder | undefined> {
    return this.database.read(async () => {
      const isHere = (table: { location: string | null }): boolean => table.location === location;
      const securable = (await this.securables.containing(location, ['TABLE'])).find(isHere);
      if (securable) return { securable, location };
      const dropped = (await this.dropped.restorable({})).find(isHere);
      return dropped && { securable: dropped, location, isDropped: true };
    });
  }

  /** The folder of a CREATE TABLE that crashed has no log. That of a dropped external table has one. */
  private async removeUnregistered(
    location: string,
    files: readonly SizedFile[],
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const folder = this.lake.table(location);
    const snapshot = await folder.snapshot().catch((error: unknown) => {
      if (!hasCode(error, 'PATH_NOT_FOUND', 'NOT_A_DELTA_TABLE')) throw error;
    });
    const beforeBatch = (): Promise<void> => this.requireUnregistered(location);
    if (snapshot) await removeFiles(snapshot, await unnamedBy(snapshot, files), { beforeBatch, signal });
    else {
      await beforeBatch();
      await (await folder.storage()).delete(files.map(({ url }) => url));
    }
  }

  /** A table or a volume around the folder, or in it, may have taken the files for its own. */
  private async requireUnregistered(location: string): Promise<void> {
    await this.remover.requireInPlace({ location });
    const holder = await this.database.read(
      async () =>
        (await this.securables.containing(location, HOLDERS))[0] ??
        this.securables.anyBelow(location, HOLDERS),
    );
    if (holder) throw new WeirError('COMMIT_CONFLICT', 'The folder now overlaps a table or a volume');
  }
}

async function unnamedBy(snapshot: Snapshot, files: readonly SizedFile[]): Promise<SizedFile[]> {
  const { urls: named } = await neededFiles(snapshot, new Date(0));
  return files.filter(({ url }) => !named.has(url));
}
