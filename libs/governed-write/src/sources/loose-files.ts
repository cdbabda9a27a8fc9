import { Injectable } from '@nestjs/common';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, denied, type Place, requirePrivilege } from '#lib/catalog';
import { Authorizer, Lake, LocationGuard, SecurableStore } from '#lib/catalog/internal';
import type { WriteResult } from '#lib/core';
import { Gatekeeper } from '#lib/identity';
import { ColumnTree, type Subject } from '#lib/policy';
import type { StatementFields } from '#lib/sql';
import { displayUrl } from '#lib/storage';
import { NO_SOURCE } from './provenance.js';
import type { WriteTarget } from '../write-admission.js';
import { WritePath } from '../write-path.js';
import { commitInfoOf, type WriteRequest } from '../write-request.js';

/** The statements that read files outside any table. */
@Injectable()
export class LooseFiles {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly locations: LocationGuard,
    private readonly lake: Lake,
    private readonly path: WritePath,
    private readonly audit: AuditTrail,
  ) {}

  copyInto(
    request: WriteRequest,
    { table, from, evolve, force, format, formatOptions, columns }: StatementFields['copyInto'],
  ): Promise<WriteResult> {
    const action = 'COPY INTO';
    return this.path.write(
      request,
      { action, table, needs: evolve ? undefined : 'MODIFY alone' },
      async (target) => {
        requireNoHiddenColumn(target);
        const place = await this.locations.locate(from);
        const { url } = place;
        const admit = (): Promise<void> =>
          this.gatekeeper.read(request.caller, action, (subject) => this.requireReadable(subject, place));
        await admit();
        return {
          provenance: { ...NO_SOURCE, locations: [url] },
          // A table may have been made there while the files were read.
          lastly: admit,
          run: (options) =>
            target.snapshot.table.copyInto(url, {
              ...options,
              evolveSchema: evolve,
              force,
              format,
              formatOptions,
              columns,
            }),
        };
      },
    );
  }

  /** Writes a log beside the files. It gives the table no name. */
  convert(
    request: WriteRequest,
    { location, partitionedBy }: StatementFields['convertToDelta'],
  ): Promise<number> {
    const { caller } = request;
    const action = 'CONVERT TO DELTA';
    return this.path.inSlot(caller, action, async () => {
      const place = await this.locations.locate(location);
      const { url } = place;
      const holder = await this.gatekeeper.read(caller, action, (subject) =>
        this.locations.requireLooseFiles(subject, place, ['READ FILES', 'WRITE FILES']),
      );
      const event = { action, object: holder && auditObjectOf(holder.securable), reason: displayUrl(url) };
      await this.audit.record(caller, { ...event, outcome: 'ALLOWED' });
      const table = await this.lake.house.convertToDelta(url, {
        partitionFields: partitionedBy,
        commitInfo: commitInfoOf(request, NO_SOURCE),
        signal: caller.signal,
      });
      return (await table.snapshot()).numFiles;
    });
  }

  private async requireReadable(subject: Subject, place: Place): Promise<void> {
    const [volume] = await this.securables.containing(place.url, ['VOLUME']);
    const access = volume && (await this.authorizer.accessTo(subject, volume));
    if (access?.visible) requirePrivilege(access, 'READ VOLUME');
    else await this.locations.requireLooseFiles(subject, place, ['READ FILES']);
  }
}

/** Files are matched to columns by name, so trying names would find the hidden ones. */
function requireNoHiddenColumn({ access, table, fields, snapshot }: WriteTarget): void {
  if (new ColumnTree(fields).all.length === new ColumnTree(snapshot.fields).all.length) return;
  throw denied(
    table.securable,
    `A column mask on ${table.securable.fullName} keeps ${access.subject.name} from using COPY INTO`,
    'Use INSERT.',
  );
}
