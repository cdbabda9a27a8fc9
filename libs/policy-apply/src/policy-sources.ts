import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import type { Caller } from '#lib/audit';
import type { PolicyName } from '#lib/catalog';
import { Authorizer, SecurableStore } from '#lib/catalog/internal';
import { Gatekeeper } from '#lib/identity';
import { isAdmin, pathOf } from '#lib/policy';
import { declarationKey, SECTIONS } from '#lib/policy-files';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { PolicyDeclarationEntity } from './ledger.entities.js';

const ACTION = 'SHOW POLICY SOURCE';
const STAMP = 'commit, author, applied_by AS "appliedBy", applied_at AS "appliedAt"';

/** An apply of a folder. */
export type PolicySource = Readonly<
  Pick<PolicyDeclarationEntity, 'folder' | 'commit' | 'author' | 'appliedBy' | 'appliedAt'>
>;

export interface AppliedDeclaration {
  readonly kind: string;
  readonly description: string;
  readonly source: PolicySource;
}

/** Which folder manages what, and which commit brought it. It tells only those who manage the object. */
@Injectable()
export class PolicySources {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
  ) {}

  /** By the id of a securable or a group: the latest apply of the folder that manages it. */
  managing(caller: Caller, ids: readonly string[]): Promise<Map<string, PolicySource>> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const accesses = await this.authorizer.accessToEach(subject, await this.securables.byIds(ids));
      const paths = new Map(isAdmin(subject) ? ids.map((id) => [id, [id]]) : []);
      for (const { securable, manages } of accesses)
        if (manages)
          paths.set(
            securable.id,
            pathOf(securable).map(({ id }) => id),
          );
      const rows = await this.database.query<PolicySource & { id: string }>(
        `SELECT object_id AS id, folder, ${STAMP} FROM policy_claims JOIN policy_folders ON name = folder
         WHERE object_id = ANY($1::uuid[])`,
        [[...new Set([...paths.values()].flat())]],
      );
      const byClaim = new Map(rows.map((row) => [row.id, row]));
      return new Map(
        [...paths].flatMap(([id, path]) =>
          path.flatMap((each) => byClaim.get(each) ?? []).map((row) => [id, row]),
        ),
      );
    });
  }

  /** Undefined unless the policy still stands as a folder applied it. */
  ofPolicy(caller: Caller, { kind, name, on }: PolicyName): Promise<PolicySource | undefined> {
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const securable = await this.securables.byName(on);
      if (!securable || !(await this.authorizer.accessTo(subject, securable)).manages) return undefined;
      const [source] = await this.database.query<PolicySource>(
        `SELECT folder, ${STAMP} FROM policy_declarations WHERE object_id = $1 AND key = $2
           AND made_at = (SELECT created_at FROM policies WHERE securable_id = $1 AND kind = $3 AND name = $4)`,
        [
          securable.id,
          declarationKey(kind === 'ROW FILTER' ? 'filters' : 'masks', securable.id, name),
          kind,
          name,
        ],
      );
      return source;
    });
  }

  /** What the files declared on one securable or group when they were last applied. */
  declarations(caller: Caller, id: string, page: PageRequest): Promise<Page<AppliedDeclaration>> {
    return this.gatekeeper.read(caller, ACTION, async () => {
      const { limit, after = '' } = pageBounds(page);
      const folder = (await this.managing(caller, [id])).get(id)?.folder;
      const rows =
        folder === undefined
          ? []
          : await this.database.repository(PolicyDeclarationEntity).find({
              where: { folder, objectId: id, key: MoreThan(after) },
              order: { key: 'ASC' },
              take: limit + 1,
            });
      const { items, ...paging } = toPage(rows, limit, ({ key }) => key);
      return {
        ...paging,
        items: items.map((row) => ({
          kind: SECTIONS[row.list].kind,
          description: row.description,
          source: row,
        })),
      };
    });
  }
}
