import { hasCode } from '#lib/errors';
import { digest, formatName, functionNameOf, isFalse, isTrue, walkSyntax } from '#lib/expr';
import {
  actsAs,
  ColumnTree,
  decide,
  describeMask,
  expressionOf,
  maskedValueOf,
  type Column,
  type Decision,
  type Policy,
  type ResolvedMask,
  type Subject,
} from '#lib/policy';
import { remembered } from '../state/grouped.js';
import type { World } from '../state/world.js';
import { viewSignature } from './signatures.js';

/** How one column comes out. */
export interface Treatment {
  /** CLEAR, HIDDEN, NULL or a mask as it is declared. */
  readonly label: string;
  /** Equal where the values are. */
  readonly identity: string;
}

/** What one principal gets of a table, if it may read it. */
export interface View {
  readonly decision: Decision;
  /** The visible rows in words, which quote no value of any principal. */
  readonly rows: string;
  /** By dotted name, nested fields included. */
  readonly columns: ReadonlyMap<string, Treatment>;
}

const plainly = (label: string): Treatment => ({ label, identity: label });
export const [CLEAR, HIDDEN, NULL] = [plainly('CLEAR'), plainly('HIDDEN'), plainly('NULL')];

/** Decides once for tables that are alike and for principals whom their policies cannot tell apart. */
export class Views {
  private readonly sorts = new Map<
    string,
    { keyOf: (subject: Subject) => string; views: Map<string, View | null> }
  >();

  constructor(
    private readonly world: World,
    private readonly now = new Date(),
  ) {}

  /** Null where a policy does not bind, so that reads are refused. */
  of(tableId: string, subject: Subject): View | null {
    return this.readerOf(tableId)(subject);
  }

  readerOf(tableId: string): (subject: Subject) => View | null {
    const tables = this.world.withSources(tableId).map((id) => this.world.table(id));
    const { keyOf, views } = remembered(this.sorts, viewSignature(this.world, tableId), () => ({
      keyOf: distinctionBy(tables.flatMap(({ policies }) => policies)),
      views: new Map(),
    }));
    const make = (subject: Subject): View | null => {
      try {
        const decision = this.decide(tableId, subject);
        const tree = new ColumnTree(this.world.table(tableId).shape.fields);
        return { decision, rows: describeRows(decision), columns: treatmentsOf(tree, decision) };
      } catch (error) {
        if (hasCode(error, 'POLICY_UNBOUND')) return null;
        throw error;
      }
    };
    return (subject) => remembered(views, keyOf(subject), () => make(subject));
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
}

/** A key that is equal for principals between whom the policies make no difference. */
function distinctionBy(policies: readonly Policy[]): (subject: Subject) => string {
  const facts = new Map<string, (subject: Subject) => unknown>();
  const groupNames = ({ groups }: Subject): string[] =>
    [...groups.values()].map(({ name }) => name.toLowerCase());
  for (const policy of policies) {
    const expression = expressionOf(policy);
    for (const id of [...policy.exceptIds, ...(expression?.names.groups.map(([, each]) => each) ?? [])])
      facts.set(id, (subject) => actsAs(subject, id));
    if (!expression) continue;
    walkSyntax(expression.syntax, (node) => {
      if (node.kind !== 'call') return;
      const [name, [first]] = [functionNameOf(node.name), node.args];
      const text =
        first?.kind === 'literal' && typeof first.value === 'string' ? first.value.toLowerCase() : undefined;
      if (name === 'current_user') facts.set(name, ({ userName }) => userName);
      else if (name === 'current_user_attribute')
        facts.set(`${name} ${text}`, ({ attributes }) =>
          text === undefined ? [...attributes] : attributes.get(text),
        );
      else if (name === 'is_member')
        facts.set(`${name} ${text}`, (subject) =>
          text === undefined ? groupNames(subject).sort() : groupNames(subject).includes(text),
        );
    });
  }
  const readers = [...facts.values()];
  return (subject) => JSON.stringify(readers.map((read) => read(subject)));
}

function describeRows({ predicate, parts }: Decision): string {
  if (isTrue(predicate)) return 'all rows';
  if (isFalse(predicate)) return 'no rows';
  const names = parts.filter((part) => part.predicate).map(({ policy }) => policy.name);
  return `rows filtered by ${[...new Set(names)].sort().join(', ')}`;
}

export function treatmentsOf(tree: ColumnTree, decision: Decision): Map<string, Treatment> {
  const masks = new Map(decision.masks.map((mask) => [mask.column.id, mask]));
  const isGone = ({ id, children }: Column): boolean =>
    masks.get(id)?.outcome === 'hidden' || (children.length > 0 && children.every(isGone));
  const hasMaskInside = ({ children }: Column): boolean =>
    children.some((child) => masks.has(child.id) || hasMaskInside(child));
  const treatments = new Map<string, Treatment>();
  const visit = (column: Column, outer: Treatment): void => {
    const mask = masks.get(column.id);
    const own = mask ? (hasMaskInside(column) ? NULL : treatmentOf(mask)) : CLEAR;
    const treatment = isGone(column) ? HIDDEN : outer === CLEAR ? own : outer;
    treatments.set(formatName(column.path), treatment);
    for (const child of column.children) visit(child, treatment);
  };
  for (const root of tree.roots) visit(root, CLEAR);
  return treatments;
}

function treatmentOf(mask: ResolvedMask): Treatment {
  const [value, [policy]] = [maskedValueOf(mask), mask.policies];
  if (!value || !policy) return NULL;
  // Tables that share a view may lie in catalogs with different hash keys.
  return { label: describeMask(policy.mask), identity: policy.mask.kind === 'HASH' ? 'HASH' : digest(value) };
}
