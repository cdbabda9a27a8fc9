import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Caller } from '#lib/audit';
import type { StoredSecurable } from '#lib/catalog';
import { hashKeyIdOf } from '#lib/catalog/internal';
import { writerVersion } from '#lib/core';
import { digest } from '#lib/expr';
import type { ScanQuery } from '#lib/query';
import { Keyring } from '#lib/store/internal';
import type { GovernedScan } from '../deciding/decider.js';
import type { GovernedRead } from '../open/governed-read.js';
import { candidatesOf, type Candidates, type ServedChanges } from './candidates.js';
import { CountStore } from './count-store.js';
import { FileNames } from './file-names.js';
import { FileWidths } from './file-widths.js';
import { ReadRecords } from './gateway/read-records.js';
import { RewriteCache } from './rewrite-cache.js';
import type { ServingState } from './rewrite-holders.js';
import { ScannedTable } from './scanned-table.js';
import type { HistoryTerms } from './served-history.js';
import { ServedSchema } from './served-schema.js';
import type { ServedObject, ServedTable } from './served-table.js';

const CACHED_CANDIDATES = 500_000;

export interface Scanning extends ServingState {
  readonly changes?: ServedChanges | undefined;
  /** A view, its query, and the table's scan with that query folded in. */
  readonly view?: {
    readonly object: ServedObject;
    readonly query: ScanQuery;
    readonly scan: GovernedScan;
    /** It asks for the table as of a time, which may follow the clock. */
    readonly isTimed: boolean;
  };
}

/** Serves a decided table from its own files. */
@Injectable()
export class FileScanner {
  private readonly candidates = new LRUCache<string, Candidates, () => Promise<Candidates>>({
    maxSize: CACHED_CANDIDATES,
    sizeCalculation: ({ size }) => Math.min(size + 50, CACHED_CANDIDATES),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: load }) => load(),
  });

  constructor(
    private readonly keyring: Keyring,
    private readonly cache: RewriteCache,
    private readonly counts: CountStore,
    private readonly records: ReadRecords,
  ) {}

  async namesOf(securable: StoredSecurable): Promise<FileNames> {
    // The catalog's key version, unlike the keyring's newest, is the same on every replica.
    const key = await this.keyring.derive('served files', Number(hashKeyIdOf(securable).split('/')[1]));
    return new FileNames(key, securable.id);
  }

  async serve(
    caller: Caller,
    read: GovernedRead,
    { epoch, measured, changes, view }: Scanning,
  ): Promise<ServedTable> {
    const { scan } = view ?? read;
    const { table, snapshot, decision } = scan;
    const { version, timestamp } = snapshot;
    const object = view?.object ?? { securable: table.securable, version, timestamp };
    const names = await this.namesOf(table.securable);
    const plan = [
      table.securable.id,
      table.hashKeyId,
      epoch,
      snapshot.identity,
      changes,
      digest(decision.predicate),
    ];
    const schema = new ServedSchema(object.securable.fullName, decision.view, snapshot);
    const widths = new FileWidths(scan, schema, !view && !changes);
    const sizing = [epoch, measured, await writerVersion()];
    const select: HistoryTerms['select'] = (part) => {
      // Which images of an update are served depends on the masks too.
      const masks = changes || part?.isFeed ? decision.fingerprint : undefined;
      const key = JSON.stringify([...plan, part?.commit, part?.isFeed, masks]);
      const candidates = (): Promise<Candidates> =>
        this.candidates.forceFetch(key, { context: () => candidatesOf(scan, changes, names, part) });
      const table = new ScannedTable({
        caller,
        scan,
        changes,
        epoch,
        measured,
        names,
        object,
        viewQuery: view?.query,
        isTimed: view?.isTimed ?? false,
        schema,
        widths,
        // A clone's log is checked against its source only for the files of a snapshot.
        outsideRoots: changes || part?.isFeed ? [] : scan.enforcement.outsideRoots,
        skipsStats: part !== undefined && (part.isFeed || part.commit > version),
        cache: this.cache,
        counts: this.counts,
        read,
        records: this.records,
        candidates,
        history: view || changes ? undefined : history,
      });
      return { table, candidates };
    };
    const history: HistoryTerms = {
      scan,
      names,
      widths,
      sizing,
      select: (part) => (part ? select(part) : whole),
      redact: (error) => read.redact(error),
    };
    const whole = select();
    return whole.table;
  }
}
