import { randomUUID } from 'node:crypto';
import { WeirError } from '#lib/errors';
import type { Action, AddAction } from '../../log/actions.js';
import { supports } from '../../protocol/features.js';
import { deltaProperty } from '../../schema/table-schema.js';
import type { Definition } from './definition.js';
import { isOn } from './table-properties.js';

export const ROW_TRACKING_DOMAIN = 'delta.rowTracking';
const ID_COLUMN = 'delta.rowTracking.materializedRowIdColumnName';
const VERSION_COLUMN = 'delta.rowTracking.materializedRowCommitVersionColumnName';

export const tracksRows = (properties: ReadonlyMap<string, string>): boolean =>
  isOn(properties, 'delta.enableRowTracking');

export function assignsRowIds({ protocol, properties }: Definition): boolean {
  return supports(protocol, 'rowTracking') && !isOn(properties, 'delta.rowTrackingSuspended');
}

/** The hidden columns in which a rewritten file keeps its rows' ids and commit versions. */
export function trackingColumnsOf(table: Definition): readonly [id: string, version: string] | undefined {
  const [id, version] = [ID_COLUMN, VERSION_COLUMN].map((name) => deltaProperty(table.properties, name));
  return tracksRows(table.properties) && assignsRowIds(table) && id && version ? [id, version] : undefined;
}

export function nameTrackingColumns(properties: Map<string, string>): void {
  if (!tracksRows(properties)) return;
  if (isOn(properties, 'delta.rowTrackingSuspended')) {
    throw new WeirError('INVALID_ARGUMENT', 'Row tracking cannot be on while delta.rowTrackingSuspended is');
  }
  for (const [name, prefix] of [
    [ID_COLUMN, '_row-id-col'],
    [VERSION_COLUMN, '_row-commit-version-col'],
  ] as const) {
    if (!deltaProperty(properties, name)) properties.set(name, `${prefix}-${randomUUID()}`);
  }
}

/** The `add` actions of one attempt to commit, with row ids above any that `latest` has given. */
export function withRowIds(
  adds: readonly AddAction[],
  table: Definition,
  latest: Definition,
  version: number,
): Action[] {
  if (!assignsRowIds(table)) return adds.map((add) => ({ add }));
  const before = highWaterMarkOf(latest);
  let mark = before;
  const actions = adds.map((add): Action => {
    const count = recordCountOf(add);
    if (add.baseRowId === undefined && count === undefined) {
      if (!tracksRows(table.properties)) return { add };
      throw new WeirError('NOT_SUPPORTED', 'Row tracking needs a row count in the statistics of every file', {
        suggestion: 'Rewrite the table first, with OPTIMIZE or INSERT OVERWRITE.',
      });
    }
    const { baseRowId = mark + 1, defaultRowCommitVersion = version } = add;
    mark = Math.max(mark, baseRowId + (count ?? 0) - 1);
    return { add: { ...add, baseRowId, defaultRowCommitVersion } };
  });
  if (mark === before && version > 0) return actions;
  const configuration = JSON.stringify({ rowIdHighWaterMark: mark });
  return [{ domainMetadata: { domain: ROW_TRACKING_DOMAIN, configuration, removed: false } }, ...actions];
}

function recordCountOf({ stats }: AddAction): number | undefined {
  return integerIn(stats, 'numRecords');
}

function highWaterMarkOf({ domains }: Definition): number {
  const domain = domains.get(ROW_TRACKING_DOMAIN);
  const mark = domain ? integerIn(domain.configuration, 'rowIdHighWaterMark') : -1;
  if (mark !== undefined) return mark;
  throw new WeirError(
    'TABLE_DAMAGED',
    `The domain ${ROW_TRACKING_DOMAIN} holds no usable rowIdHighWaterMark`,
  );
}

function integerIn(json: string | undefined, key: string): number | undefined {
  try {
    const value: unknown = JSON.parse(json ?? '{}')[key];
    return Number.isSafeInteger(value) ? (value as number) : undefined;
  } catch {
    return undefined;
  }
}
