import { Injectable } from '@nestjs/common';
import { isUnder, type Securable, type Subject } from '#lib/policy';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { FindingSources, type Finding } from '../policies/finding-sources.js';

/** A view that names no table or view needs nothing of its owner. */
const BROKEN_VIEWS = `
  WITH RECURSIVE rests (id, base_id) AS (
    SELECT id, (source ->> 'id')::uuid FROM views, json_array_elements(sources) source),
  broken (id, direct) AS (
    SELECT s.id, true FROM principals p JOIN securables s ON s.owner_id = p.id
    WHERE NOT p.active AND s.id IN (SELECT id FROM rests)
    UNION SELECT rests.id, false FROM rests JOIN broken ON rests.base_id = broken.id)
  SELECT id, bool_or(direct) AS direct FROM broken GROUP BY id`;

/** Reports the views that nobody can read because an owner is disabled. */
@Injectable()
export class OrphanedViews {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    findings: FindingSources,
  ) {
    findings.registered.push({ find: (subject, scope) => this.findingsIn(subject, scope) });
  }

  private async findingsIn(subject: Subject, scope: Securable | undefined): Promise<Finding[]> {
    const rows = await this.database.query<{ id: string; direct: boolean }>(BROKEN_VIEWS);
    const direct = new Set(rows.flatMap((row) => (row.direct ? row.id : [])));
    const views = (await this.securables.byIds(rows.map(({ id }) => id)))
      .filter((view) => !scope || isUnder(view, scope.id))
      .sort((a, b) => a.fullName.localeCompare(b.fullName));
    return (await this.authorizer.accessToEach(subject, views))
      .filter(({ manages }) => manages)
      .map(({ securable: { id, kind, fullName, ownerName } }) => {
        const cause = direct.has(id)
          ? `its owner ${ownerName} is disabled`
          : 'it rests on a view whose owner is disabled';
        const problem = `Reads of ${fullName} are refused, because ${cause}.`;
        return {
          kind: 'VIEW_OWNER_DISABLED',
          object: { kind, fullName },
          policies: [],
          column: null,
          problem,
          message: direct.has(id)
            ? `${problem} Give it another with ALTER VIEW … OWNER TO, or REASSIGN OWNED BY ${formatName([ownerName])} TO ….`
            : problem,
        };
      });
  }
}
