import { didYouMean } from '#lib/errors';
import { tagPredicateOf, tagTestsIn, type TagPredicate } from '#lib/expr';
import { MAX_LAST_COUNT, requireUnambiguous, type Securable } from '#lib/policy';
import { parseExpression } from '#lib/sql';
import { declarationOf } from '../state/declarations.js';
import type { PolicyRow } from '../state/state.js';
import { isEmpty, placeWithin, type Entry, type Text, type YamlNode } from '../yaml/node.js';
import { bindPolicy } from './bind-policy.js';
import type { Draft } from './draft.js';
import { FILTER, MASK } from './format.js';

const BUILT_IN = ['HIDE', 'NULL', 'REDACT', 'HASH', 'LAST(4)'];

type Common = Pick<PolicyRow, 'name' | 'withTags' | 'when' | 'toIds' | 'exceptIds' | 'comment' | 'names'>;
type Masking = Pick<PolicyRow, 'mask' | 'maskCount' | 'expression'>;

export function readFilter(draft: Draft, on: Securable | undefined, [name, body]: Entry): void {
  const { yaml } = draft;
  const fields = yaml.fields(body, FILTER);
  const common = commonOf(draft, name, fields);
  const restrictive = yaml.flag(fields.restrictive);
  const where = yaml.text(fields.where);
  if (isEmpty(fields.where))
    yaml.error(name, `The row filter ${name.text} has no expression`, 'Add "where: …".');
  if (!on || !common || !where) return;
  const own = { restrictive, columnId: null, mask: null, maskCount: null, expression: where.text.trim() };
  declare(draft, on, { ...common, ...own, securableId: on.id, kind: 'ROW FILTER' }, name, where);
}

export function readMask(draft: Draft, on: Securable | undefined, [name, body]: Entry): void {
  const { yaml, names, world } = draft;
  const fields = yaml.fields(body, MASK);
  const common = commonOf(draft, name, fields);
  const column = yaml.text(fields.column);
  // YAML's own `null` means the mask NULL here.
  const using =
    fields.using?.kind === 'text' && /^null$/i.test(fields.using.text)
      ? fields.using
      : yaml.text(fields.using);
  const as = yaml.text(fields.as);
  const written = using ?? as;
  if (!written || (using && as))
    return yaml.error(
      name,
      `The mask ${name.text} needs one of using and as`,
      'Write, for example, "using: REDACT".',
    );
  const masking = using
    ? builtIn(draft, using)
    : { mask: 'EXPRESSION' as const, maskCount: null, expression: written.text.trim() };
  const matchColumns = conditionOf(draft, fields.match_columns, 'column');
  if (!on || !common || !masking) return;
  if (column ? on.kind !== 'TABLE' : common.withTags.length === 0 && isEmpty(fields.match_columns)) {
    const advice = 'On a schema or a catalog, tag the columns and use with_tags.';
    return yaml.error(column ?? name, 'A mask needs either a column of one table or with_tags', advice);
  }
  const stored = world
    .policyRowsOn(on.id)
    .find((row) => row.kind === 'COLUMN MASK' && row.name === common.name);
  const [columnId = null, , dropped] = (column && names.column(on, column, stored?.columnId)) ?? [];
  if (column && columnId === null) return;
  const row = {
    ...common,
    ...masking,
    securableId: on.id,
    kind: 'COLUMN MASK' as const,
    restrictive: false,
    columnId,
    matchColumns,
  };
  if (dropped && !isUnchanged(row, stored))
    return yaml.error(
      column,
      'This column was dropped, so its mask cannot change',
      'To mask a new column of this name, rename the mask.',
    );
  declare(draft, on, row, name, written);
}

function commonOf(
  draft: Draft,
  written: Text,
  fields: Partial<Record<'with_tags' | 'when' | 'to' | 'except' | 'comment', YamlNode>>,
): Common | undefined {
  const { yaml, names } = draft;
  const name = names.fresh(written)?.toLowerCase();
  const withTags = draft.tagPairs(fields.with_tags, 'match').map(({ key, value }) => ({ key, value }));
  const idsOf = (principals: readonly Text[]): string[] => [
    ...new Set(principals.flatMap((each) => names.principal(each)?.id ?? [])),
  ];
  const to = yaml.texts(fields.to);
  for (const each of to) {
    const principal = draft.world.roster.named(each.text);
    if (principal) yaml.attempt(each, () => requireUnambiguous(principal));
  }
  const toIds = fields.to ? idsOf(to) : null;
  const exceptIds = idsOf(yaml.texts(fields.except));
  const when = conditionOf(draft, fields.when, 'table');
  const comment = draft.comment(fields.comment);
  if (name === undefined || (to.length > 0 && toIds?.length === 0)) return undefined;
  return { name, withTags, when, toIds, exceptIds, comment, names: null };
}

function conditionOf(draft: Draft, node: YamlNode | undefined, of: 'table' | 'column'): TagPredicate | null {
  const written = draft.yaml.text(node);
  if (!written) return null;
  const predicate = draft.yaml.attempt(
    ({ position }) => placeWithin(written, position),
    () => tagPredicateOf(parseExpression(written.text), of),
    "Write, for example, has_tag('pii') AND NOT has_tag('public').",
  );
  for (const { key, value } of tagTestsIn(predicate))
    draft.tagPair(
      { ...written, text: key },
      value === null ? undefined : { ...written, text: value },
      'match',
    );
  return predicate ?? null;
}

function builtIn({ yaml }: Draft, using: Text): Masking | undefined {
  const [, word = '', inside = ''] = /^([a-z]+)\s*(?:\((.*)\))?$/is.exec(using.text.trim()) ?? [];
  const [mask, argument] = [word.toUpperCase(), inside.trim()];
  if (mask === 'REDACT') return { mask, maskCount: null, expression: argument || null };
  if ((mask === 'HIDE' || mask === 'NULL' || mask === 'HASH') && !argument)
    return { mask, maskCount: null, expression: null };
  if (mask === 'LAST' && /^\d+$/.test(argument) && Number(argument) <= MAX_LAST_COUNT)
    return { mask, maskCount: Number(argument), expression: null };
  const advice =
    mask === 'LAST'
      ? `Write LAST(n), with n from 0 to ${MAX_LAST_COUNT}.`
      : (didYouMean(word, BUILT_IN) ??
        `Choose from ${BUILT_IN.join(', ')}, or give an expression with "as".`);
  return yaml.error(using, `${using.text} is not a built-in mask`, advice);
}

function isUnchanged(row: PolicyRow, stored: PolicyRow | undefined): stored is PolicyRow {
  return (
    stored !== undefined && declarationOf('filters', stored).value === declarationOf('filters', row).value
  );
}

/** An unchanged policy keeps what its names meant when it was made, as it does through renames. */
function declare(draft: Draft, on: Securable, row: PolicyRow, name: Text, expression: Text): void {
  const stored = draft.world
    .policyRowsOn(on.id)
    .find((other) => other.kind === row.kind && other.name === row.name);
  // Dropping principals can leave a stored policy with none.
  if (row.toIds?.length === 0 && !isUnchanged(row, stored))
    return draft.yaml.error(name, '"to" needs at least one principal', 'Leave it out to bind everybody.');
  const bound = isUnchanged(row, stored) ? stored : bindPolicy(draft, on, row, expression);
  if (bound) draft.add(row.kind === 'ROW FILTER' ? 'filters' : 'masks', bound, name);
}
