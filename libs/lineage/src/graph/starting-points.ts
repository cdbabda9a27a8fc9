import { Injectable } from '@nestjs/common';
import { mayKnowStorage, notFound, tableNamed, type StoredAccess } from '#lib/catalog';
import { Authorizer, TableStore } from '#lib/catalog/internal';
import { didYouMean, WeirError } from '#lib/errors';
import { pathKey, type Subject } from '#lib/policy';
import { formatName, type Name } from '#lib/sql';
import type { Address } from '../datasets/address.js';
import { Datasets, namesStorage, outsideDataset } from '../datasets/datasets.js';
import { LineageVisibility } from './visibility.js';
import type { Position } from './walk.js';

/** A dataset, or one of its columns. */
export interface Endpoint {
  readonly address: Address;
  readonly column: Name | undefined;
}

export interface Start extends Position {
  /** Absent outside the catalog. */
  readonly access?: StoredAccess | undefined;
}

/** Finds the node that a caller names. What it may not see is not found. It runs inside the Gatekeeper's read. */
@Injectable()
export class StartingPoints {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly datasets: Datasets,
    private readonly visibility: LineageVisibility,
  ) {}

  async find(subject: Subject, { address, column }: Endpoint): Promise<Start> {
    const securable = await this.datasets.securableAt(address);
    const missing = (): WeirError => notFound(tableNamed(address.tableName ?? [address.name]), securable);
    if (!securable) {
      const { id } = outsideDataset(address);
      if (!(await this.visibility.of(subject, [id])).sees(id)) throw missing();
      return { id, column: column && pathKey(column) };
    }
    const access = await this.authorizer.accessTo(subject, securable);
    if (
      !access.visible ||
      (namesStorage(address, securable) && !mayKnowStorage(access, await this.tables.get(securable)))
    )
      throw missing();
    return { id: securable.id, access, column: column && (await this.columnId(access, column)) };
  }

  private async columnId(access: StoredAccess, path: Name): Promise<string> {
    const { id, fullName } = access.securable;
    const tree = (await this.visibility.columnsKnown([access])).get(id);
    if (!tree) return pathKey(path);
    const found = tree.byPath(path);
    if (found) return found.id;
    const written = formatName(path);
    throw new WeirError('UNKNOWN_COLUMN', `${fullName} has no column ${written}`, {
      suggestion: didYouMean(
        written,
        tree.all.map((column) => formatName(column.path)),
      ),
    });
  }
}
