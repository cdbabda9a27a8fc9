import { Injectable } from '@nestjs/common';
import { WriteHooks, type Arrival, type Committed } from '#lib/scan';
import { Database } from '#lib/store';
import { uriAddress } from '../datasets/address.js';
import type { Dataset } from '../datasets/dataset.js';
import { datasetOf } from '../datasets/datasets.js';
import { TagPropagation } from '../tags/tag-propagation.js';
import { linksAt, linksBetween, type ColumnLink, type Derivation } from './edge.js';
import { EdgeStore } from './edge-store.js';

interface Input {
  readonly source: Dataset;
  readonly sourceVersion: number;
  readonly columns: ColumnLink[];
}

/** Takes the lineage of Weir's own statements from the writer itself. A commit that claims to be Weir's proves nothing. */
@Injectable()
export class OwnWrites {
  constructor(
    private readonly database: Database,
    private readonly edges: EdgeStore,
    private readonly propagation: TagPropagation,
    hooks: WriteHooks,
  ) {
    hooks.register({
      beforeReadable: (arrival) => this.tagCopies(arrival),
      afterCommit: (committed) => this.record(committed),
    });
  }

  private async tagCopies(arrival: Arrival): Promise<void> {
    const { table } = arrival;
    const inputs = inputsOf(arrival);
    const tags = await this.propagation.tagsOf(inputs.map(({ source }) => source.id));
    const missing = tags.flatMap((tag) =>
      inputs
        .flatMap(({ source, columns }) =>
          source.id === tag.origin.id ? linksAt(columns, tag.origin.column, 'DOWNSTREAM') : [],
        )
        .flatMap(([, column, use]) => (column === null || use === 'INDIRECT' ? [] : { column, tag }))
        .filter(({ column }) => !table.columns.find(({ id }) => id === column)?.tags.has(tag.key)),
    );
    if (missing.length === 0) return;
    await this.database.change(async () => {
      for (const { column, tag } of missing) await this.propagation.apply(table, column, tag);
      await this.propagation.spreadFrom([table.securable.id]);
    });
  }

  private async record(committed: Committed): Promise<void> {
    const { caller, table, provenance, version } = committed;
    if (provenance.tables.length + provenance.locations.length === 0) return;
    const common = {
      target: datasetOf(table),
      targetVersion: version,
      at: new Date(),
      reportedBy: caller.principalName,
    };
    await this.edges.record(async (resolve) => {
      const derivations = inputsOf(committed).map((input): Derivation => ({
        ...common,
        ...input,
        evidence: 'WEIR',
      }));
      for (const url of provenance.locations) {
        const source = await resolve(uriAddress(url));
        if (source.id !== table.securable.id)
          derivations.push({ ...common, source, evidence: 'WEIR', columns: [] });
      }
      return { derivations };
    });
  }
}

function inputsOf({ table, provenance, action }: Arrival): Input[] {
  const target = datasetOf(table);
  const keyOf = (input: Arrival['provenance']['tables'][number]): string =>
    `${input.table.securable.id} ${input.version}`;
  return [...new Map(provenance.tables.map((input) => [keyOf(input), input]))].flatMap(([key, input]) => {
    const source = datasetOf(input.table, input.fields);
    const isItself = source.id === target.id;
    const named = provenance.columns
      .filter((flow) => keyOf(flow.source.input) === key && !(isItself && flow.source.use === 'INDIRECT'))
      .map(({ source: { path, use, masked }, target: written }) => ({
        source: path,
        target: written.length > 0 ? written : null,
        use: masked && use === 'COPY' ? ('DIRECT' as const) : use,
      }));
    const columns = linksBetween(source, target, named);
    // That a change read the rows which it changed says nothing about where they came from.
    const isIdle = isItself && action !== 'RESTORE' && columns.every(([from, to]) => from === to);
    return isIdle ? [] : { source, sourceVersion: input.version, columns };
  });
}
