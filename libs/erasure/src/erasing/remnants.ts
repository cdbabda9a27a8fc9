import type { RegisteredTable } from '#lib/catalog';
import { retentionSettingsOf, type Survey } from '#lib/core';
import { rulesOf, type Protection } from '#lib/retention';
import type { Remnant } from '../requests/erasure.js';

const DAY = 86_400_000;

export function remnantsOf(
  table: RegisteredTable,
  { snapshot, traces }: Survey,
  protection: Protection,
): Remnant[] {
  const rule = rulesOf(table.securable, retentionSettingsOf(snapshot), protection).find(
    ({ kind }) => kind === 'LOG',
  );
  const seconds = rule?.enforced && protection.holds.length === 0 ? rule.seconds : null;
  return traces.map(({ place, versions, supersededAt }) => ({
    place,
    versions,
    // Log clean-up rounds its cut-off down to midnight.
    expiresAt:
      supersededAt && seconds !== null
        ? Math.ceil(supersededAt.getTime() / DAY) * DAY + seconds * 1000
        : null,
  }));
}
