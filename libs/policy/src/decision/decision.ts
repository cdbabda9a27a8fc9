import { createHash } from 'node:crypto';
import { WeirError } from '#lib/errors';
import {
  and,
  columnsOf,
  digest,
  formatName,
  isTrue,
  rewrite,
  simplifyPredicate,
  walk,
  type Expr,
  type Field,
  type Lookup,
} from '#lib/expr';
import { ColumnTree, pathsOverlap } from '../columns/column.js';
import type { CheckedMask } from '../policies/checked-policy.js';
import type { GovernedTable, TableShape } from '../policies/governed-table.js';
import type { Subject } from '../subject.js';
import { draftFor, type Draft, type PolicyPart } from './draft.js';
import { governedView, type ViewColumn } from './governed-view.js';
import { resolveMasks, settled, type ResolvedMask } from './mask-resolution.js';

export interface DecisionRequest {
  readonly subject: Subject;
  /** In a preview: the steward, who gets no more than they may see themselves. */
  readonly viewer?: Subject | undefined;
  /** The table, and the tables whose files it borrows: the policies of all of them hold. */
  readonly tables: readonly GovernedTable[];
  readonly shape: TableShape;
  readonly now: Date;
  readonly revision: number;
}

/** What a reader sees of one version of a table. Whether it may read at all is a matter for `Access`. */
export class Decision {
  constructor(
    /** Over raw values. A row is visible where it is TRUE. */
    readonly predicate: Expr,
    readonly masks: readonly ResolvedMask[],
    readonly view: readonly ViewColumn[],
    readonly parts: readonly PolicyPart[],
    readonly revision: number,
    /** The same request at another time may be decided otherwise. */
    readonly readsClock = false,
  ) {}

  get restricted(): boolean {
    return !isTrue(this.predicate) || this.masks.length > 0;
  }

  /** Equal for principals who see the same thing. */
  get fingerprint(): string {
    const columns = this.view.map(({ field, expr }) => [field.name, digest(expr)]);
    return createHash('sha256')
      .update(JSON.stringify([digest(this.predicate), columns]))
      .digest('hex');
  }

  /** The subqueries on mapping tables that must be answered before the predicate can run. */
  get lookups(): Lookup[] {
    const found: Lookup[] = [];
    walk(this.predicate, (node) => {
      if (node.kind === 'lookup') found.push(node.lookup);
    });
    return found;
  }

  withAnswers(answers: ReadonlyMap<Lookup, Expr>): Decision {
    const answered = rewrite(this.predicate, (node) =>
      node.kind === 'lookup' ? answers.get(node.lookup) : undefined,
    );
    const { masks, view, parts, revision, readsClock } = this;
    return new Decision(simplifyPredicate(answered), masks, view, parts, revision, readsClock);
  }

  /** The view with NULL for what is hidden, so that every one of the table's `fields` keeps its place and its type. */
  viewInPlace(fields: readonly Field[]): ViewColumn[] {
    const masks = this.masks.map((mask): ResolvedMask =>
      mask.outcome === 'hidden' ? { ...mask, outcome: 'null' } : mask,
    );
    return governedView(new ColumnTree(fields), masks);
  }

  /** Whether any part of the column comes out otherwise than it is stored. */
  alters(path: readonly string[]): boolean {
    return this.masks.some(({ column }) => pathsOverlap(column.path, path));
  }
}

/** Which rows another principal gets would tell the viewer the values that their filter compares. */
function requireNoInference(
  drafts: readonly Draft[],
  viewer: Subject,
  viewerMasks: readonly CheckedMask[],
): void {
  const compared = drafts.flatMap(({ predicate }) => columnsOf(simplifyPredicate(predicate)));
  const masked = compared.find((path) => viewerMasks.some(({ column }) => pathsOverlap(column.path, path)));
  if (!masked) return;
  throw new WeirError(
    'PERMISSION_DENIED',
    `A preview would reveal ${formatName(masked)}, which a row filter reads and which is masked for ${viewer.name}`,
    {
      suggestion: 'EXPLAIN FOR shows the predicate without any rows.',
    },
  );
}

/** Throws POLICY_UNBOUND where a policy that applies cannot be evaluated on this version. */
export function decide({ subject, viewer, tables, shape, now, revision }: DecisionRequest): Decision {
  const tree = new ColumnTree(shape.fields);
  const draftsOf = (reader: Subject): Draft[] =>
    tables.map((table) => draftFor(reader, { table, shape, tree }, now));
  const drafts = draftsOf(subject);
  const limits = viewer ? draftsOf(viewer) : [];
  const viewerMasks = viewer ? settled(limits.flatMap((draft) => draft.masks)) : [];
  if (viewer && viewer.id !== subject.id) requireNoInference(drafts, viewer, viewerMasks);
  const masks = resolveMasks(
    ([] as CheckedMask[]).concat(...drafts.map((draft) => draft.masks), viewerMasks),
  );
  return new Decision(
    simplifyPredicate(and(...[...drafts, ...limits].map((draft) => draft.predicate))),
    masks,
    governedView(tree, masks),
    ([] as PolicyPart[]).concat(...drafts.map((draft) => draft.parts)),
    revision,
    [...drafts, ...limits].some((draft) => draft.readsClock),
  );
}
