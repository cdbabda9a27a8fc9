import { hasCode } from '#lib/errors';
import { ColumnTree, decide, type Decision, type Subject } from '#lib/policy';
import { bindingsOf, queryTableOf, scanOfViews, type ViewQuery } from '#lib/query';
import { remembered } from '../state/grouped.js';
import type { World } from '../state/world.js';
import { distinctionBy, traitsOf } from './distinctions.js';
import { readingOfTable, type Reading } from './reading.js';
import { readingSignature } from './signatures.js';
import { readingOfUnknownView, readingOfView } from './view-reading.js';

/** Null where reads are refused: a policy does not bind, or a view cannot run for this reader. */
type Reader = (subject: Subject) => Reading | null;

/** Decides once for objects that are alike and for principals whom their policies and views cannot tell apart. */
export class Readings {
  private readonly byId = new Map<string, Reader>();
  private readonly bySignature = new Map<string, Reader>();

  constructor(
    private readonly world: World,
    private readonly now = new Date(),
  ) {}

  /** Of a table or a view. */
  of(id: string, subject: Subject): Reading | null {
    return this.readerOf(id)(subject);
  }

  readerOf(id: string): Reader {
    return remembered(this.byId, id, () =>
      remembered(this.bySignature, readingSignature(this.world, id), () => this.newReader(id)),
    );
  }

  decide(tableId: string, subject: Subject): Decision {
    const { world, now } = this;
    const tables = world.withSources(tableId).map((id) => world.table(id));
    return decide({
      subject,
      tables,
      shape: world.table(tableId).shape,
      now,
      revision: world.state.revision,
    });
  }

  private newReader(id: string): Reader {
    const { world } = this;
    const tableId = world.tableBehind(id);
    if (!tableId) return () => null;
    const views = world.layersOf(id);
    const policies = world.withSources(tableId).flatMap((each) => world.table(each).policies);
    const keyOf = distinctionBy(policies, views ?? []);
    const tree = new ColumnTree(world.table(tableId).shape.fields);
    const readings = new Map<string, Reading | null>();
    return (subject) =>
      remembered(readings, keyOf(subject) + (views ? '' : traitsOf(subject)), () => {
        try {
          return this.through(views, readingOfTable(tree, this.decide(tableId, subject)), tree, subject);
        } catch (error) {
          if (hasCode(error, 'POLICY_UNBOUND', 'UNKNOWN_COLUMN', 'NOT_SUPPORTED')) return null;
          throw error;
        }
      });
  }

  private through(
    views: readonly ViewQuery[] | undefined,
    table: Reading,
    tree: ColumnTree,
    subject: Subject,
  ): Reading {
    if (!views) return readingOfUnknownView(table, subject);
    if (views.length === 0) return table;
    const stored = tree.roots.map(({ field }) => field);
    const query = scanOfViews(views, queryTableOf(table.decision, stored), bindingsOf(subject, this.now));
    const names = views.at(-1)?.fields.map(({ name }) => name) ?? [];
    return query ? readingOfView(table, tree, query, names) : readingOfUnknownView(table, subject);
  }
}
