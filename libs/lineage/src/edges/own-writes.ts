import { Injectable } from '@nestjs/common';
import type { IncomingData } from '#lib/governed-write';
import { WriteHooks } from '#lib/governed-write/internal';
import { Database } from '#lib/store/internal';
import { uriAddress } from '../datasets/address.js';
import type { Dataset } from '../datasets/dataset.js';
import { datasetOf } from '../datasets/datasets.js';
import { MaskPropagation } from '../masks/mask-propagation.js';
import { Observer } from '../observed/observer.js';
import { linksBetween, type ColumnLink, type Derivation } from './edge.js';
import { EdgeStore } from './edge-store.js';

interface Input {
  readonly source: Dataset;
  readonly sourceVersion: number;
  readonly columns: ColumnLink[];
}

/**
 * Takes the lineage of Weir's own statements from the writer itself. A commit that claims to be Weir's proves nothing.
 * The edges are stored before the commit, so that masks get there first and no crash can lose them.
 */
@Injectable()
export class OwnWrites {
  constructor(
    private readonly database: Database,
    private readonly edges: EdgeStore,
    private readonly masks: MaskPropagation,
    observer: Observer,
    hooks: WriteHooks,
  ) {
    hooks.register({
      beforeReadable: (incoming) => this.record(incoming, incoming.writeId),
      afterCommit: (committed) =>
        namesSource(committed) ? this.record(committed) : observer.ofOwnWrite(committed),
      abandoned: (incoming) => this.forget(incoming),
    });
  }

  /** Flows with a `runId` are provisional: those of the commit replace them. */
  private async record(incoming: IncomingData, runId?: string): Promise<void> {
    const { caller, table, provenance, version, writeId } = incoming;
    if (!namesSource(incoming)) return;
    const inputs = inputsOf(incoming);
    const common = {
      target: datasetOf(table),
      targetVersion: version,
      evidence: 'WEIR',
      at: new Date(),
      reportedBy: caller.principalName,
      runId,
    } as const;
    await this.edges.record(async (resolve) => {
      const derivations = inputs.map((input): Derivation => ({ ...common, ...input }));
      for (const url of provenance.locations) {
        const source = await resolve(uriAddress(url));
        if (source.id !== table.securable.id) derivations.push({ ...common, source, columns: [] });
      }
      return { derivations, alongside: () => this.edges.forgetRun(writeId, derivations) };
    });
  }

  private forget({ writeId, table }: IncomingData): Promise<void> {
    return this.database.change(async () => {
      await this.edges.forgetRun(writeId, []);
      await this.masks.removeFromUnknownColumns(table.securable.id);
    });
  }
}

function namesSource(incoming: IncomingData): boolean {
  return inputsOf(incoming).length + incoming.provenance.locations.length > 0;
}

function inputsOf({ table, provenance, action }: IncomingData): Input[] {
  const target = datasetOf(table);
  const keyOf = (input: IncomingData['provenance']['tables'][number]): string =>
    `${input.table.securable.id} ${input.version}`;
  return [...new Map(provenance.tables.map((input) => [keyOf(input), input]))].flatMap(([key, input]) => {
    const source = datasetOf(input.table, input.fields);
    const isItself = source.id === target.id;
    const named = provenance.columns
      .filter((flow) => keyOf(flow.source.input) === key)
      .filter(({ source: { use, reveals } }) => !isItself || use !== 'INDIRECT' || reveals)
      .map(({ source: { path, use, masked, reveals }, target: written }) => ({
        source: path,
        reveals,
        target: written.length > 0 ? written : null,
        use: masked && use === 'COPY' ? ('DIRECT' as const) : use,
      }));
    const columns = linksBetween(source, target, named);
    // That a change read the rows which it changed says nothing about where they came from.
    const isIdle = isItself && action !== 'RESTORE' && columns.every(([from, to]) => from === to);
    return isIdle ? [] : { source, sourceVersion: input.version, columns };
  });
}
