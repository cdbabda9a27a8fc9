import { hasCode } from '#lib/errors';
import { ColumnTree, decide, type Decision, type Subject } from '#lib/policy';
import { asOneScan, bindingsOf, checkWholeView, queryTableOf } from '#lib/query';
import { remembered } from '../state/grouped.js';
import type { World } from '../state/world.js';
import { wholeViewOf, type WholeView } from './bound-view.js';
import { asksAboutReader, distinctionBy, traitsOf } from './distinctions.js';
import { readingOfQuery } from './query-reading.js';
import { readingOfTable, tableReadingOf, type Reading, type TableReading } from './reading.js';
import { readingSignature } from './signatures.js';
import { readingOfScan, readingOfUnknownView } from './view-reading.js';

const REFUSALS = ['POLICY_UNBOUND', 'UNKNOWN_COLUMN', 'NOT_SUPPORTED', 'LIMIT_EXCEEDED'] as const;

function unlessRefused<T>(work: () => T): T | null {
  try {
    return work();
  } catch (error) {
    if (hasCode(error, ...REFUSALS)) return null;
    throw error;
  }
}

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
    if (!world.givesRows(id)) return () => null;
    const tableIds = world.tablesBehind(id);
    const isTable = tableIds[0] === id;
    const whole = isTable ? undefined : wholeViewOf(world, id);
    const policies = tableIds
      .flatMap((each) => world.withSources(each))
      .flatMap((each) => world.table(each).policies);
    const byPolicies = distinctionBy(policies, []);
    const byViews = isTable || whole ? distinctionBy([], whole?.expressions ?? []) : traitsOf;
    const trees = tableIds.map((each) => new ColumnTree(world.table(each).shape.fields));
    const read = (subject: Subject): Reading | null => {
      const tables = tableIds.map((each, place) => tableReadingOf(trees[place]!, this.decide(each, subject)));
      if (isTable) return readingOfTable(tables[0]!);
      const isOpaque = !whole || whole.readsOtherColumns || asksAboutReader(whole.times);
      const known = !isOpaque && unlessRefused(() => this.through(whole, tableIds, tables, subject));
      if (known) return known;
      // What today's columns cannot run, those of an earlier version may.
      return whole && !whole.readsPast ? null : readingOfUnknownView(tables, byViews(subject));
    };
    const readings = new Map<string, Reading | null>();
    return (subject) =>
      remembered(readings, byPolicies(subject) + byViews(subject), () => unlessRefused(() => read(subject)));
  }

  private through(
    { view }: WholeView,
    tableIds: readonly string[],
    tables: readonly TableReading[],
    subject: Subject,
  ): Reading {
    const seen = tables.map(({ decision, tree }) =>
      queryTableOf(
        decision,
        tree.roots.map(({ field }) => field),
      ),
    );
    const query = checkWholeView(view, seen, bindingsOf(subject, this.now));
    const names = view.fields.map(({ name }) => name);
    const scan = tables.length === 1 && asOneScan(query);
    if (scan) return readingOfScan(tables[0]!, scan.query, names);
    return readingOfQuery(
      tables,
      tableIds.map((id) => this.world.object(id).name),
      query,
      names,
    );
  }
}
