import { tagPredicateOf } from '#lib/expr';
import {
  ADMINS_ID,
  bindNewExpression,
  ColumnTree,
  type GovernedTable,
  type Grant,
  type GrantedPrivilege,
  type Mask,
  type Policy,
  type PolicyExpression,
  type Securable,
  type Subject,
} from '#lib/policy';
import { parseExpression } from '#lib/sql';
import { literalSql, sqlOf } from '../reference/expression.js';
import { groupsOf } from '../reference/privileges.js';
import { sqlOfTest } from '../reference/reach.js';
import * as model from '../reference/world.js';
import { fieldsOf, MAPPING_FIELDS } from './typed-rows.fixture.js';

const idOf = (name: string): string => (name === 'admins' ? ADMINS_ID : name);
const tagSetOf = (tags: model.Tags) => new Map(Object.entries(tags));

/** A world as the catalog would hand it to the policy library, without a store. Names serve as ids. */
export class WorldFacts {
  readonly grants: readonly Grant[];
  private readonly securables = new Map<string, Securable>();

  constructor(private readonly world: model.World) {
    for (const { kind, name, owner, tags } of world.securables) {
      const parent = this.securables.get(name.slice(0, name.lastIndexOf('.')));
      const own = { id: name, name: model.lastPart(name), fullName: name, ownerId: idOf(owner) };
      this.securables.set(name, { ...own, kind, tags: tagSetOf(tags), parent });
    }
    this.grants = world.grants.map(({ effect, privilege, on, to }) => ({
      securableId: on,
      principalId: idOf(to),
      privilege: privilege as GrantedPrivilege,
      effect: effect === 'DENY' ? 'DENY' : 'ALLOW',
    }));
  }

  securable(name: string): Securable {
    return this.securables.get(name)!;
  }

  subject(user: model.User): Subject {
    const { name, kind, attributes } = user;
    const groups = [...groupsOf(this.world, user)].map(
      (group) => [idOf(group), { name: group, path: [group] }] as const,
    );
    const own = { id: name, name, userName: name, kind, active: true };
    return { ...own, attributes: new Map(Object.entries(attributes)), groups: new Map(groups) };
  }

  table(table: model.Table): GovernedTable {
    const shape = { deltaId: table.name, version: 0, columnMapping: false, fields: fieldsOf(table.columns) };
    const columns = model.flatten(table.columns);
    const bare: GovernedTable = {
      securable: this.securable(table.name),
      shape,
      columns: new ColumnTree(shape.fields).all.map(({ id, path }, index) => ({
        id,
        path,
        tags: tagSetOf(columns[index]!.tags),
        dropped: false,
        firstSeen: shape,
      })),
      policies: [],
      hashKeyId: 'key',
      mappingFields: new Map([[model.MAPPING_TABLE, MAPPING_FIELDS]]),
    };
    const chain = model.chainOf(this.world, table).map(({ name }) => name);
    const attached = [...this.world.filters, ...this.world.masks].filter(({ on }) => chain.includes(on));
    return { ...bare, policies: attached.map((policy) => this.policy(policy, bare)) };
  }

  private policy(policy: model.Filter | model.Mask, table: GovernedTable): Policy {
    const common = {
      id: policy.name,
      name: policy.name,
      on: this.securable(policy.on),
      withTags: Object.entries(policy.withTags).map(([key, value]) => ({ key, value })),
      when: policy.when && tagPredicateOf(parseExpression(sqlOfTest(policy.when)), 'table'),
      toIds: policy.to?.map(idOf),
      exceptIds: policy.except.map(idOf),
    };
    const bound = (text: string): PolicyExpression => {
      const syntax = parseExpression(text);
      const names = bindNewExpression(syntax, 'masking' in policy ? 'mask' : 'filter', {
        table: common.on === table.securable ? table : undefined,
        mappingTable: { id: model.MAPPING_TABLE, fields: MAPPING_FIELDS },
        groups: new Map(this.world.groups.map(({ name }) => [name, idOf(name)])),
      });
      return { text, syntax, names };
    };
    if (!('masking' in policy)) {
      return {
        ...common,
        kind: 'ROW FILTER',
        restrictive: policy.restrictive,
        expression: bound(sqlOf(policy.condition)),
      };
    }
    const columnId = table.columns.find(({ path }) => path.join('.') === policy.column)?.id;
    const matchColumns =
      policy.matchColumns && tagPredicateOf(parseExpression(sqlOfTest(policy.matchColumns)), 'column');
    return { ...common, kind: 'COLUMN MASK', columnId, matchColumns, mask: maskOf(policy.masking, bound) };
  }
}

function maskOf(masking: model.Masking, bound: (text: string) => PolicyExpression): Mask {
  if (masking.kind === 'EXPRESSION') return { kind: 'EXPRESSION', expression: bound(sqlOf(masking.term)) };
  if (masking.kind !== 'REDACT' || masking.constant === undefined) return masking;
  return { kind: 'REDACT', expression: bound(literalSql(masking.constant)) };
}
