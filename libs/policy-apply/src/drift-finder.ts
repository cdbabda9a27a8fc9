import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { isoTimeSql } from '#lib/catalog/internal';
import {
  authorshipOf,
  declarationsIn,
  describe,
  grouped,
  idsManagedThrough,
  sectionOf,
  type Authorship,
  type Drift,
  type World,
} from '#lib/policy-files';
import { Database } from '#lib/store/internal';
import { PolicyDeclarationEntity } from './ledger.entities.js';
import { Ledger } from './ledger.js';

const MAX_RECORDS = 10_000;

interface Suspect extends Pick<PolicyDeclarationEntity, 'key' | 'list' | 'objectId' | 'description'> {
  readonly mentions: readonly string[];
  readonly action: Drift['action'];
  readonly made?: Authorship | undefined;
}

interface AuditRecord extends Authorship {
  readonly objectId: string;
  readonly action: string;
  readonly details: string;
}

/** Compares what a folder last applied with what stands today. It checks no access. */
@Injectable()
export class DriftFinder {
  constructor(
    private readonly database: Database,
    private readonly ledger: Ledger,
  ) {}

  async of(world: World, folder: string): Promise<Drift[]> {
    const managed = idsManagedThrough(
      world,
      world.state.folders.find(({ name }) => name === folder)?.claims ?? [],
    );
    const applied = await this.ledger.values(folder);
    const { declared, kept } = declarationsIn(world, managed);
    const suspects = [...declared.values()]
      .filter(({ key, value }) => applied.get(key) !== value)
      .map((each): Suspect => ({
        ...each,
        description: describe(each, world),
        mentions: sectionOf(each).mentions?.(each.row, world) ?? [],
        action: applied.has(each.key) ? 'CHANGE' : 'ADD',
        made: authorshipOf(each),
      }));
    const gone = await this.removed(
      folder,
      [...applied.keys()].filter((key) => !declared.has(key) && !kept.has(key)),
    );
    const all = [...suspects, ...gone.filter(({ objectId }) => managed.has(objectId))];
    const records = grouped(await this.recordsAbout(folder, all), ({ objectId }) => objectId);
    return all.map((suspect) => {
      const { key, action, description, objectId, made } = suspect;
      const { by = null, at = null } = culpritOf(suspect, records.get(objectId) ?? []) ?? made ?? {};
      return { folder, key, action, description, by, at };
    });
  }

  private async removed(folder: string, keys: string[]): Promise<Suspect[]> {
    if (keys.length === 0) return [];
    const rows = await this.database
      .repository(PolicyDeclarationEntity)
      .find({ where: { folder, key: Any(keys) }, order: { key: 'ASC' } });
    return rows.map((row) => ({ ...row, action: 'REMOVE' }));
  }

  /** Newest first. */
  private async recordsAbout(folder: string, suspects: readonly Suspect[]): Promise<AuditRecord[]> {
    if (suspects.length === 0) return [];
    const distinct = (values: string[]): string[] => [...new Set(values)];
    return this.database.query(
      `SELECT object_id AS "objectId", action, details, principal_name AS by, ${isoTimeSql('time')} AS at FROM audit_records
       WHERE start_id IS NULL AND outcome = 'ALLOWED' AND object_id = ANY($2) AND action = ANY($3)
         AND (details::json ->> 'revision')::bigint > (SELECT revision FROM policy_folders WHERE name = $1)
       ORDER BY seq DESC LIMIT ${MAX_RECORDS}`,
      [
        folder,
        distinct(suspects.map(({ objectId }) => objectId)),
        distinct(suspects.flatMap((each) => sectionOf(each).actions)),
      ],
    );
  }
}

/** The latest record in which the declaration comes or goes, or else one that has it on both sides. */
function culpritOf(suspect: Suspect, records: readonly AuditRecord[]): Authorship | undefined {
  const sides = ({ details }: AuditRecord): number => {
    const { before = null, after = null } = JSON.parse(details) as { before?: unknown; after?: unknown };
    return [before, after].filter((side) =>
      suspect.mentions.every((piece) => JSON.stringify(side).includes(piece)),
    ).length;
  };
  const candidates = records.filter(({ action }) => sectionOf(suspect).actions.includes(action));
  const replaces = ['filters', 'masks', 'floors'].includes(suspect.list) || suspect.mentions.length === 0;
  return (
    candidates.find((record) => (replaces ? sides(record) > 0 : sides(record) === 1)) ??
    candidates.find((record) => sides(record) > 0)
  );
}
