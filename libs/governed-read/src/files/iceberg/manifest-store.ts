import { Inject, Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { CATALOG_OPTIONS, type CatalogOptions } from '#lib/catalog';
import { Database } from '#lib/store/internal';
import { type Keeping, KeptWork } from '../gateway/kept-work.js';
import type { ServedTable } from '../served-table.js';
import { ALL_COLUMNS } from './keys.js';
import { type Manifests, manifestsOf, type ManifestTerms } from './manifests.js';
import { projected } from './projection.js';

const KEEPING: Keeping<Manifests> = {
  limit: { perPrincipal: 8, noun: 'tables' },
  cacheBytes: 256 * 2 ** 20,
  bytesOf: (files) => [...files.values()].reduce((sum, { bytes }) => sum + bytes.length, 0),
  keptMs: 600_000,
  isRenewed: true,
};

const keyEndOf = ({ view, fingerprint }: ServedTable): string => `${view} ${fingerprint}`;

/** Makes manifests in the background, since that counts every file, and keeps them. */
@Injectable()
export class ManifestStore {
  private readonly manifests: KeptWork<Manifests>;

  constructor(@Inject(CATALOG_OPTIONS) options: CatalogOptions, database: Database) {
    this.manifests = new KeptWork(options, database, KEEPING);
  }

  /** `confirm` throws once the caller may no longer see the table so. */
  of(caller: Caller, terms: ManifestTerms, confirm: () => Promise<void>): Promise<Manifests> {
    const { table, location, state, detail } = terms;
    const key = `${location} ${state} ${detail} ${keyEndOf(table)}`;
    const work = async (signal: AbortSignal): Promise<Manifests> =>
      manifestsOf(terms, await projected(table, ALL_COLUMNS)!.prepare({ signal }));
    return this.manifests.of(caller, { key, confirm, work });
  }

  /** For manifests that name a file which is no longer served, as when its source was replaced without a commit. */
  forget(table: ServedTable): void {
    this.manifests.forget(keyEndOf(table));
  }
}
