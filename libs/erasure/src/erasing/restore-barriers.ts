import { Injectable } from '@nestjs/common';
import { In, MoreThan } from 'typeorm';
import type { Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { WriteAttempt } from '#lib/governed-write';
import { WriteHooks } from '#lib/governed-write/internal';
import { Database } from '#lib/store/internal';
import { RestoreBarrierEntity } from '../requests/erasure.entities.js';

/** Refuses RESTORE to a version before an erasure. A barrier belongs to the log, so it outlasts a registration. */
@Injectable()
export class RestoreBarriers {
  constructor(
    private readonly database: Database,
    hooks: WriteHooks,
  ) {
    hooks.register({ guard: (attempt) => this.guard(attempt) });
  }

  async raise({ table, id }: Snapshot, version: number, erasureId: string): Promise<void> {
    await this.database.query(
      `INSERT INTO restore_barriers VALUES ($1, $2, $3, $4) ON CONFLICT (location, delta_id)
       DO UPDATE SET version = $3, erasure_id = $4 WHERE restore_barriers.version < $3`,
      [table.location, JSON.stringify(id), version, erasureId],
    );
  }

  private async guard({ existing, restoring }: WriteAttempt): Promise<void> {
    if (!existing || !restoring) return;
    const barrier = await this.database.repository(RestoreBarrierEntity).findOne({
      where: {
        location: restoring.table.location,
        deltaId: In([existing.snapshot.id, restoring.id].map((id) => JSON.stringify(id))),
        version: MoreThan(String(restoring.version)),
      },
      order: { version: 'DESC' },
    });
    if (!barrier) return;
    const problem = `Version ${restoring.version} of ${existing.table.securable.fullName} is from before an erasure, which restoring it could undo`;
    throw new WeirError('VERSION_UNAVAILABLE', problem, {
      public: true,
      suggestion: `Restore version ${barrier.version} or a later one.`,
      refusal: { reason: problem },
    });
  }
}
