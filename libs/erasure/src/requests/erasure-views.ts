import { Injectable } from '@nestjs/common';
import { DroppedTables, isRestricted, type StoredAccess } from '#lib/catalog';
import { Authorizer, SecurableStore, TableStore } from '#lib/catalog/internal';
import { isAdmin, type Subject } from '#lib/policy';
import { ErasureStore } from './erasure-store.js';
import {
  isSettled,
  type Erasure,
  type ReadableKeys,
  type ShownCertificate,
  type StoredErasure,
} from './erasure.js';

/** Who may know what of an erasure. Its methods run inside the Gatekeeper's read. */
@Injectable()
export class ErasureViews {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly dropped: DroppedTables,
    private readonly store: ErasureStore,
  ) {}

  async managedAmong(subject: Subject, ids: readonly string[]): Promise<string[]> {
    return [...(await this.accessTo(subject, ids))].flatMap(([id, { manages }]) => (manages ? id : []));
  }

  /** Of tables, dropped ones included. */
  async visibleAmong(subject: Subject, ids: readonly string[]): Promise<Set<string>> {
    const registered = await this.accessTo(subject, ids);
    const visible = new Set([...registered].flatMap(([id, access]) => (access.visible ? id : [])));
    for (const id of ids)
      if (!registered.has(id) && (await this.dropped.isKnownTo(subject, id))) visible.add(id);
    return visible;
  }

  async stewards(subject: Subject, { scopeId }: StoredErasure): Promise<boolean> {
    return isAdmin(subject) || (await this.managedAmong(subject, [scopeId])).length > 0;
  }

  async shownTo(subject: Subject, stored: StoredErasure, keys?: ReadableKeys): Promise<Erasure> {
    const { untagged, ...erasure } = stored;
    const all = await this.store.certificatesOf(erasure.id);
    const access = await this.accessTo(
      subject,
      [...all, ...untagged].map(({ tableId }) => tableId),
    );
    const restricted = await this.restrictedAmong(subject, [...access.values()]);
    const certificates = all
      .filter(
        ({ tableId, witnessId }) =>
          isAdmin(subject) || witnessId === subject.id || access.get(tableId)?.manages,
      )
      .map((one): ShownCertificate => {
        const { columns = [], keys: followed = [] } = one.following ?? {};
        const followedKeys = followed.map((each) => ({ ...each, key: keys?.get(each.number) ?? null }));
        return restricted.has(one.tableId)
          ? { ...one, columns: [], followedColumns: [], followedKeys: [] }
          : { ...one, followedColumns: columns, followedKeys };
      });
    // To anyone else, the number would show that hidden tables exist.
    const isSteward = await this.stewards(subject, stored);
    const hiddenTables = isSteward ? all.length - certificates.length : 0;
    const names = untagged
      .filter(({ tableId }) => access.get(tableId)?.visible)
      .map(({ tableId, name }) => (restricted.has(tableId) ? `${restricted.get(tableId)}.*` : name));
    const untaggedColumns = [...new Set(names)];
    const missed = certificates.filter((one) => !isSettled(one) && one.outcome !== 'WOULD_ERASE');
    const undecided = certificates.some(({ outcome }) => outcome === 'NEEDS_REVIEW');
    const spared = certificates.reduce((sum, { nearMatches }) => sum + nearMatches, 0);
    const warnings = [
      missed.length > 0 && `The erasure is incomplete in ${listed(missed.map(({ table }) => table))}.`,
      hiddenTables > 0 && `Tables that you may not see have such columns too: ${hiddenTables}.`,
      !isSteward && `You do not manage ${erasure.scope}, so tables that you may not see go unreported.`,
      erasure.state === 'PENDING' &&
        (undecided
          ? `The request is pending until you decide: RESUME ERASURE '${erasure.id}' EXACTLY, or IGNORING CASE.`
          : `The request ${erasure.id} is pending, and runs again by itself.`),
      erasure.matching === 'EXACTLY' && spared > 0 && `Rows with near matches stay, as asked: ${spared}.`,
      ...sharedKeyWarnings(erasure, certificates),
      untaggedColumns.length > 0 &&
        `These columns derive from tagged ones and were not searched: ${listed(untaggedColumns)}. Tag those that identify the subject, and erase again.`,
    ].filter((text) => typeof text === 'string');
    return { ...erasure, certificates, hiddenTables, untaggedColumns, warnings };
  }

  /** By id, the names of the tables in which a mask may hide a column from the subject. */
  private async restrictedAmong(
    subject: Subject,
    accesses: readonly StoredAccess[],
  ): Promise<Map<string, string>> {
    const ids = accesses
      .filter(({ visible, manages }) => visible && !manages)
      .map(({ securable }) => securable.id);
    const restricted = (await this.tables.byIds(ids)).filter((table) => isRestricted(subject, table));
    return new Map(restricted.map(({ securable }) => [securable.id, securable.fullName]));
  }

  private async accessTo(subject: Subject, ids: readonly string[]): Promise<Map<string, StoredAccess>> {
    const each = await this.authorizer.accessToEach(subject, await this.securables.byIds([...new Set(ids)]));
    return new Map(each.map((access) => [access.securable.id, access]));
  }
}

function sharedKeyWarnings(
  { dryRun }: Pick<StoredErasure, 'dryRun'>,
  certificates: readonly ShownCertificate[],
): string[] {
  const shared = certificates.flatMap(({ table, followedKeys }) =>
    followedKeys
      .filter(({ otherRows }) => otherRows > 0)
      .map(
        ({ key, number, otherRows }) =>
          `${key === null ? `key ${number}` : `'${key}'`} in ${table} (rows: ${otherRows})`,
      ),
  );
  if (shared.length === 0) return [];
  return [
    `Some keys also stand in rows with other values, which may be other people's. All rows with these keys ${dryRun ? 'would go' : 'go'}, in every table: ${listed(shared)}.`,
  ];
}

const MOST_LISTED = 50;

function listed(names: readonly string[]): string {
  const more = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : '';
  return names.slice(0, MOST_LISTED).join(', ') + more;
}
