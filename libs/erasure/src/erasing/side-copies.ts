import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { AuditTrail } from '#lib/audit/internal';
import { DroppedTableEntity, FileCaches, TableStore } from '#lib/catalog/internal';
import { mapInParallel, Spellings, type SubjectValues } from '#lib/core';
import { RewriteCache } from '#lib/governed-read/internal';
import { Gatekeeper } from '#lib/identity';
import { CommitTexts, HarvestEntity } from '#lib/lineage/internal';
import { isAdmin } from '#lib/policy';
import { Protections } from '#lib/retention/internal';
import { Database } from '#lib/store/internal';
import { ERASE } from '../requests/erasure.js';
import type { Run } from './table-erasure.js';

const PURGES_AT_ONCE = 8;

/** What Weir itself keeps beside the tables: cached files, harvested commits and audit texts. */
@Injectable()
export class SideCopies {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly tables: TableStore,
    private readonly protections: Protections,
    private readonly rewrites: RewriteCache,
    private readonly files: FileCaches,
    private readonly commits: CommitTexts,
    private readonly audit: AuditTrail,
  ) {}

  /** Resolves to the hosts that did not confirm, for each table's rewritten files and for the copies of remote files. */
  async purgeCaches(
    tableIds: readonly string[],
  ): Promise<{ rewritten: Map<string, string[]>; downloaded: string[] }> {
    if (tableIds.length === 0) return { rewritten: new Map(), downloaded: [] };
    const withClones = await this.database.read(async () => {
      const all = new Map<string, string[]>();
      for (const id of tableIds)
        all.set(id, [id, ...(await this.protections.clonesOf(id)).map(({ securable }) => securable.id)]);
      return all;
    });
    const ids = [...new Set([...withClones.values()].flat())];
    const holders = new Map(
      await mapInParallel(ids, PURGES_AT_ONCE, async (id) => [id, await this.rewrites.purge(id)] as const),
    );
    const hostsOf = (id: string): string[] => holders.get(id)!.map(({ host }) => host);
    const rewritten = new Map([...withClones].map(([id, related]) => [id, related.flatMap(hostsOf)]));
    return { rewritten, downloaded: await this.files.clear() };
  }

  /** A steward's erasure blanks what is about its tables, and an admin's everything. Holds are spared. */
  async blankTexts(
    { caller }: Run,
    values: SubjectValues,
    tableIds: readonly string[],
  ): Promise<{ commits: number; records: number }> {
    if (tableIds.length === 0) return { commits: 0, records: 0 };
    const { everywhere, held, free } = await this.gatekeeper.read(caller, ERASE, async (subject) => {
      const isWide = isAdmin(subject) && values.distinct()?.given.length === values.given.length;
      const places = (await this.protections.allHolds()).map(({ on }) => on);
      const under = new Set(places.map(({ id }) => id));
      for (const place of places) for (const id of await this.tables.idsUnder(place)) under.add(id);
      const placeId = Any(places.map(({ id }) => id));
      const dropped = await this.database.distinct(DroppedTableEntity, 'id', [
        { schemaId: placeId },
        { catalogId: placeId },
      ]);
      for (const id of dropped) under.add(id);
      const ids = isWide ? await this.database.distinct(HarvestEntity, 'tableId') : tableIds;
      return { everywhere: isWide, held: [...under], free: ids.filter((id) => !under.has(id)) };
    });
    const spellings = new Spellings(values);
    const commits = await this.commits.blank(spellings, free);
    const records = await this.audit.blank({
      needles: spellings.needles,
      quotes: (text) => spellings.areIn(text),
      about: everywhere ? undefined : free,
      sparedObjects: held,
      sparedAction: ERASE,
    });
    return { commits, records };
  }
}
