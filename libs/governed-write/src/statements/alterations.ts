import { Injectable } from '@nestjs/common';
import { Tags, targetOf, type TagChange } from '#lib/catalog';
import type { TableChange, WriteResult } from '#lib/core';
import { type Alteration, type MaskCall, type StatementFields } from '#lib/sql';
import { isClassification, splitClassification, UNCLASSIFIED } from './classification.js';
import { WritePath } from '../write-path.js';
import { inlinePoliciesIn, type WriteRequest } from '../write-request.js';

interface Split {
  readonly changes: TableChange[];
  readonly tag?: Pick<TagChange, 'set' | 'unset'> | undefined;
}

/** Changes to a table's columns, constraints and properties. */
@Injectable()
export class Alterations {
  constructor(
    private readonly path: WritePath,
    private readonly tags: Tags,
  ) {}

  alter(
    request: WriteRequest,
    { table, changes: asked }: StatementFields['alterTable'],
  ): Promise<WriteResult> {
    return this.path.write(
      request,
      { action: 'ALTER TABLE', table },
      ({ snapshot, table: { securable } }) => {
        const parts = asked.map((change) => split(change, snapshot.properties));
        const changes = parts.flatMap((part) => part.changes);
        const tag = parts.findLast((part) => part.tag)?.tag;
        let tagging: Promise<unknown> | undefined;
        const setTag = async (): Promise<unknown> =>
          tag && (tagging ??= this.tags.change(request.caller, { target: targetOf(securable), ...tag }));
        const unchanged = {
          version: snapshot.version,
          committed: false,
          rowCount: 0,
          metrics: {},
          warnings: [],
        };
        return {
          policies: inlinePoliciesIn(request, { masks: asked.flatMap(maskOf) }),
          lastly: setTag,
          async run(options) {
            const result = changes.length > 0 ? await snapshot.table.alter(changes, options) : unchanged;
            await setTag();
            return result;
          },
        };
      },
    );
  }
}

function maskOf(change: Alteration): MaskCall[] {
  return change.kind === 'addColumn' && change.mask
    ? [{ column: [...change.parent, change.field.name], call: change.mask }]
    : [];
}

function split(change: Alteration, inLog: ReadonlyMap<string, string>): Split {
  if (change.kind === 'addColumn') {
    const { mask: _, ...column } = change;
    return { changes: [column] };
  }
  if (change.kind === 'setProperties') {
    const { properties, tag } = splitClassification(change.properties);
    return { changes: properties.size > 0 ? [{ ...change, properties }] : [], tag };
  }
  if (change.kind !== 'unsetProperties' || !change.names.some(isClassification)) return { changes: [change] };
  // Another engine may have written it to the log.
  const names = [
    ...change.names.filter((name) => !isClassification(name)),
    ...[...inLog.keys()].filter(isClassification),
  ];
  return { changes: names.length > 0 ? [{ ...change, names }] : [], tag: UNCLASSIFIED };
}
