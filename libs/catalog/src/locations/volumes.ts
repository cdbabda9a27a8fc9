import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import { childUrl } from '#lib/storage';
import { Authorizer } from '../access/authorizer.js';
import { Creator, type Creation } from '../namespace/creator.js';
import { Lake } from './lake.js';
import { LocationGuard } from './location-guard.js';

const ACTION = 'CREATE VOLUME';

/** Named folders of files that are not tables. */
@Injectable()
export class Volumes {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly guard: LocationGuard,
    private readonly lake: Lake,
  ) {}

  /** Without a location, the volume gets a folder in the warehouse. */
  create(caller: Caller, creation: Creation & { location?: string | undefined }): Promise<void> {
    return this.gatekeeper.attempt(caller, ACTION, async () => {
      await this.gatekeeper.read(caller, ACTION, (subject) =>
        this.creator.freeName(subject, 'VOLUME', creation),
      );
      const id = randomUUID();
      const place = await this.guard.locate(
        creation.location ?? childUrl(this.lake.roots.warehouse, `volumes/${id}`),
      );
      const location = place.url;
      await this.gatekeeper.change(caller, ACTION, async (subject) => {
        const freeName = await this.creator.freeName(subject, 'VOLUME', creation);
        if (!freeName) return;
        if (creation.location === undefined)
          await this.guard.requireNoOverlap(subject, location, ['TABLE', 'VOLUME']);
        else await this.guard.requireFree(subject, place, 'CREATE EXTERNAL VOLUME');
        await this.creator.insert(caller, freeName, { id, comment: creation.comment, location });
      });
    });
  }

  /** The location is null for a caller who may only browse. */
  describe(caller: Caller, name: Name): Promise<{ location: string | null; managed: boolean }> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const access = await this.authorizer.see(subject, { kind: 'VOLUME', name });
      const known = access.manages || access.can('READ VOLUME') || access.can('WRITE VOLUME');
      const { id, location } = access.securable;
      return { location: known ? location : null, managed: location?.endsWith(`/volumes/${id}`) ?? false };
    });
  }
}
