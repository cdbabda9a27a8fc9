import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Database } from '#lib/store/internal';
import { StoredNames } from './datasets/stored-names.js';
import { LineageEdgeEntity, LineageUpgradeEntity } from './lineage.entities.js';
import { Propagation } from './masks/propagation.js';

const BATCH = 500;

/** Covers the copies that an earlier release knew of, once, before any request is served. */
@Injectable()
export class LineageUpgrade implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly names: StoredNames,
    private readonly propagation: Propagation,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!(await this.database.repository(LineageUpgradeEntity).exists())) return;
    await this.database.change(async () => {
      // Another replica may have got there first.
      if (!(await this.database.repository(LineageUpgradeEntity).deleteAll()).affected) return;
      await this.names.resolveAll();
      const sources = await this.database.distinct(LineageEdgeEntity, 'sourceId');
      while (sources.length > 0) await this.propagation.spreadFrom(sources.splice(0, BATCH));
    });
  }
}
