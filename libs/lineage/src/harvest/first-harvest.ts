import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { MoreThanOrEqual } from 'typeorm';
import type { Caller } from '#lib/audit';
import { Authorizer, PolicyEntity, RegistrationListeners } from '#lib/catalog/internal';
import { Gatekeeper } from '#lib/identity';
import { Database } from '#lib/store/internal';
import type { Address } from '../datasets/address.js';
import { Datasets } from '../datasets/datasets.js';
import { HarvestEntity } from '../lineage.entities.js';
import { Harvester } from './harvester.js';

const WAIT_MS = 3000;

/** Keeps a table that was registered a moment ago from seeming to have no lineage. */
@Injectable()
export class FirstHarvest {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly datasets: Datasets,
    private readonly harvester: Harvester,
    registrations: RegistrationListeners,
  ) {
    // Its log or an earlier event may show that it is a copy, and then it must be masked before it is announced.
    registrations.registered.push(async (_, ids) => {
      if (await database.repository(PolicyEntity).existsBy({ kind: 'COLUMN MASK' }))
        for (const id of ids) await this.harvest(id);
    });
  }

  /** True if it had not been harvested. Waits only briefly, and not for a log that fails, which the follower reports. */
  async ensure(caller: Caller, address: Address): Promise<boolean> {
    const id = await this.gatekeeper.read(caller, 'SHOW LINEAGE', async (subject) => {
      const table = await this.datasets.securableAt(address);
      if (table?.kind !== 'TABLE' || !(await this.authorizer.accessTo(subject, table)).visible)
        return undefined;
      const harvested = await this.database
        .repository(HarvestEntity)
        .existsBy({ tableId: table.id, version: MoreThanOrEqual('0') });
      return harvested ? undefined : table.id;
    });
    if (id) await this.harvest(id);
    return id !== undefined;
  }

  private async harvest(id: string): Promise<void> {
    await Promise.race([
      this.harvester.harvestNow(id).catch(() => undefined),
      sleep(WAIT_MS, undefined, { ref: false }),
    ]);
  }
}
