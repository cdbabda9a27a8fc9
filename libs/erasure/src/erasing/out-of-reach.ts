import { Injectable } from '@nestjs/common';
import { Lake } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { formatName } from '#lib/sql';
import { blankCertificate, isSettled, type Certificate } from '../requests/erasure.js';
import type { Reach } from './tagged-columns.js';

/** Certifies the tables that a run cannot work on. */
@Injectable()
export class OutOfReach {
  constructor(private readonly lake: Lake) {}

  /** Tables that are being purged, and tables that left the erasure's reach while it waited. */
  async certificates(reach: Reach, earlier: ReadonlyMap<string, Certificate>): Promise<Certificate[]> {
    const purging = reach.purging.map(({ id, name, location, isKeySource }): Certificate => ({
      ...(isKeySource && !earlier.has(id) && { following: { columns: [], keys: [], mayHoldMore: true } }),
      ...(earlier.get(id) ?? blankCertificate(id, formatName(name))),
      location,
      outcome: 'BLOCKED',
      blockedBy: ['The table is dropped, and its purge has not finished'],
    }));
    const known = new Set([
      ...reach.tables.map(({ target }) => target.securable.id),
      ...reach.purging.map(({ id }) => id),
    ]);
    const gone: Certificate[] = [];
    for (const one of earlier.values()) {
      if (known.has(one.tableId) || isSettled(one)) continue;
      const common = { ...one, blockedBy: [], checkedAt: Date.now() };
      const isGone = await this.isEmpty(one);
      if (isGone && one.following?.mayHoldMore) {
        const reason =
          "The table's folder is gone, and it was never searched for keys. Erase by the subject's keys if you know them, and cancel the request.";
        gone.push({ ...common, outcome: 'UNREACHED', reason });
      } else if (isGone) {
        const reason = "The table's folder is gone.";
        gone.push({ ...common, outcome: 'ERASED', reason, filesLeft: 0, nearMatches: 0, remnants: [] });
      } else {
        const reason =
          'The table is no longer registered, or its columns have lost the tag, and its files or their old versions may still be there. Register and tag it again, or cancel the request.';
        gone.push({ ...common, outcome: 'UNREACHED', reason });
      }
    }
    return [...purging, ...gone];
  }

  private async isEmpty({ location, traces = [] }: Certificate): Promise<boolean> {
    if (location === null) return false;
    try {
      if (!(await this.lake.isEmpty(location))) return false;
      const { versions } = await this.lake.table(location).storage();
      if (!versions) return true;
      if ((await versions.blindSpots?.(location))?.length || (await versions.unfinishedUploads?.(location)))
        return false;
      for await (const { size, modifiedAt } of versions.keptElsewhere?.(location, traces) ?? [])
        if (traces.some((trace) => trace.size === size && trace.modifiedAt === modifiedAt)) return false;
      if ((await versions.isEnabled(location)) === false) return true;
      for await (const _ of versions.list(location)) return false;
      return true;
    } catch (error) {
      if (error instanceof WeirError) return false;
      throw error;
    }
  }
}
