import { Injectable } from '@nestjs/common';
import type { Rows, VersionRange } from '#lib/core';
import { Erasures, type Erasure, type Remnant, type ShownCertificate, type ShownKey } from '#lib/erasure';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { count, flag, listing, paged, text, texts, time, type ResultColumn } from '../listing.js';
import type { Session } from '../session.js';

const rangeText = ({ from, to }: VersionRange): string => (from === to ? `${from}` : `${from}-${to}`);

function remnantText({ place, versions, expiresAt }: Remnant): string {
  const end = expiresAt === null ? '' : `: until ${new Date(expiresAt).toISOString()}`;
  return `${place} of version ${versions.map(rangeText).join(', ')}${end}`;
}

const KEY_FIELDS = Object.entries<ResultColumn<ShownKey>>({
  number: count((key) => key.number),
  key: text((key) => key.key),
  found_here: flag((key) => key.foundHere),
  rows: count((key) => key.rows),
  other_rows: count((key) => key.otherRows),
});

const FOLLOWED: Record<string, ResultColumn<ShownCertificate>> = {
  followed_columns: texts((row) => row.followedColumns),
  followed_keys: {
    type: {
      kind: 'array',
      element: {
        kind: 'struct',
        fields: KEY_FIELDS.map(([name, { type }]) => ({ name, type, nullable: true })),
      },
      containsNull: false,
    },
    read: (row) => row.followedKeys.map((key) => KEY_FIELDS.map(([, field]) => field.read(key))),
  },
};

const CERTIFICATE: Record<string, ResultColumn<ShownCertificate>> = {
  table: text((row) => row.table),
  outcome: text((row) => row.outcome),
  columns: texts((row) => row.columns),
  version: count((row) => row.version),
  rows_removed: count((row) => row.rowsRemoved),
  files_removed: count((row) => row.filesRemoved),
  bytes_removed: count((row) => row.bytesRemoved),
  files_checked: count((row) => row.filesChecked),
  files_left: count((row) => row.filesLeft),
  unreadable_versions: texts((row) => row.unreadableVersions.map(rangeText)),
  blocked_by: texts((row) => row.blockedBy),
  remnants: texts((row) => row.remnants.map(remnantText)),
  reason: text((row) => row.reason),
  near_matches: count((row) => row.nearMatches),
  object_versions_removed: count((row) => row.objectVersionsRemoved),
  checked_at: time((row) => new Date(row.checkedAt)),
};

const ERASURE: Record<string, ResultColumn<Erasure>> = {
  erasure_id: text((row) => row.id),
  state: text((row) => row.state),
  dry_run: flag((row) => row.dryRun),
  scope: text((row) => row.scope),
  tag: text((row) => row.tag),
  tag_value: text((row) => row.tagValue),
  principal: text((row) => row.principal),
  value_hashes: texts((row) => row.valueHashes),
  blanked_commits: count((row) => row.blankedCommits),
  blanked_audit_records: count((row) => row.blankedAuditRecords),
  untagged_columns: texts((row) => row.untaggedColumns),
  created_at: time((row) => row.createdAt),
  finished_at: time((row) => row.finishedAt),
  matching: text((row) => row.matching),
  follow_tag: text((row) => row.followTag),
  follow_tag_value: text((row) => row.followTagValue),
};

function certificatesOf({ id, certificates, warnings, followTag }: Erasure, session: Session): Rows {
  session.warn(warnings);
  return listing(certificates, {
    ...CERTIFICATE,
    erasure_id: text(() => id),
    ...(followTag !== null && FOLLOWED),
  });
}

function resultOfRun(erasure: Erasure, session: Session): Rows {
  if (erasure.state !== 'DONE') session.fail(`The erasure ${erasure.id} is not complete.`);
  return certificatesOf(erasure, session);
}

@Injectable()
export class ErasureStatements {
  constructor(private readonly erasures: Erasures) {}

  async erase(statement: Statement<'erase'>, { caller, session }: Request): Promise<Rows> {
    const erasure = await this.erasures.erase(caller, { ...statement, in: session.target(statement.in) });
    if (!statement.async) return resultOfRun(erasure, session);
    return listing([erasure], { job_id: text((row) => row.jobId), erasure_id: text((row) => row.id) });
  }

  async showErasures({ value, limit }: Statement<'showErasures'>, { caller }: Request): Promise<Rows> {
    return listing(await paged((page) => this.erasures.list(caller, value, page), limit), ERASURE);
  }

  async showErasure({ id }: Statement<'showErasure'>, { caller, session }: Request): Promise<Rows> {
    return certificatesOf(await this.erasures.get(caller, id), session);
  }

  async resumeErasure(
    { id, matching }: Statement<'resumeErasure'>,
    { caller, session }: Request,
  ): Promise<Rows> {
    return resultOfRun(await this.erasures.resume(caller, id, matching), session);
  }

  async cancelErasure({ id }: Statement<'cancelErasure'>, { caller }: Request): Promise<void> {
    await this.erasures.cancel(caller, id);
  }
}
