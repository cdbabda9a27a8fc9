import { ArgsType, Field, InputType, Int, registerEnumType } from '@nestjs/graphql';
import { WeirError } from '#lib/errors';
import { tagPredicateOf, type TagPredicate } from '#lib/expr';
import {
  parseExpression,
  type MaskSyntax,
  type OnExisting,
  type PolicyKind,
  type WrittenExpression,
} from '#lib/sql';
import { COLUMN_PATH, SecurableInput } from '../namespace/target.js';
import { TagInput } from '../tags/tag.model.js';
import { MaskKinds, PolicyKinds } from './policy.model.js';

export const OnExistingChoices = { FAIL: 'fail', KEEP: 'keep', REPLACE: 'replace' } as const satisfies Record<
  string,
  OnExisting
>;
registerEnumType(OnExistingChoices, {
  name: 'OnExisting',
  description: 'What to do when the name is taken.',
});

@InputType()
export class MaskInput {
  @Field(() => MaskKinds) kind!: MaskSyntax['kind'];
  @Field(() => Int, { nullable: true, description: 'For LAST: how many characters stay.' }) count?: number;
  @Field(() => String, {
    nullable: true,
    description: 'SQL: for EXPRESSION, and optionally a constant for REDACT.',
  })
  expression?: string;
}

@InputType({
  description:
    'Replaces a policy only if it is as it was read. A TO, column or expression that is unchanged keeps its meaning.',
})
export class PolicyEditInput {
  @Field(() => String, { description: "The policy's `version`. Any other is refused with EDIT_CONFLICT." })
  version!: string;
  @Field(() => Boolean, {
    defaultValue: false,
    description: 'Looks up the column and the names in the expression again, as in a new policy.',
  })
  rebind!: boolean;
}

export const WHEN = {
  nullable: true,
  description: "A condition on a table's tags, such as NOT has_tag('public').",
};
export const MATCH_COLUMNS = {
  nullable: true,
  description: "A condition on a column's tags, such as has_tag('a') OR has_tag('b').",
};
export const TO = {
  nullable: true,
  description: 'The only principals whom it binds, besides share recipients.',
};

@ArgsType()
export class CreatePolicyArgs {
  @Field(() => String) name!: string;
  @Field(() => SecurableInput, { description: 'A table, a schema or a catalog.' }) on!: SecurableInput;
  @Field(() => [TagInput], { defaultValue: [] }) withTags!: TagInput[];
  @Field(() => String, WHEN) when?: string;
  @Field(() => [String], TO) to?: string[];
  @Field(() => [String], { defaultValue: [], description: 'Principals to whom it does not apply.' })
  except!: string[];
  @Field(() => String, { nullable: true }) comment?: string;
  @Field(() => OnExistingChoices, { defaultValue: 'fail' }) onExisting!: OnExisting;
  @Field(() => PolicyEditInput, { nullable: true, description: 'With it, `onExisting` does not count.' })
  edit?: PolicyEditInput;
}

@ArgsType()
export class CreateRowFilterArgs extends CreatePolicyArgs {
  @Field(() => String, { description: 'A Boolean SQL expression.' }) expression!: string;
  @Field(() => Boolean, { defaultValue: false }) restrictive!: boolean;
}

@ArgsType()
export class CreateColumnMaskArgs extends CreatePolicyArgs {
  @Field(() => String, COLUMN_PATH) column?: string;
  @Field(() => String, MATCH_COLUMNS) matchColumns?: string;
  @Field(() => MaskInput) mask!: MaskInput;
}

@ArgsType()
export class PolicyNameArgs {
  @Field(() => PolicyKinds) kind!: PolicyKind;
  @Field(() => String) name!: string;
  @Field(() => SecurableInput) on!: SecurableInput;
}

export function writtenOf(text: string): WrittenExpression {
  return { text: text.trim(), syntax: parseExpression(text) };
}

export function conditionOf(text: string | undefined, of: 'table' | 'column'): TagPredicate | undefined {
  return text ? tagPredicateOf(parseExpression(text), of) : undefined;
}

export function maskOf({ kind, count, expression }: MaskInput): MaskSyntax {
  const written = expression === undefined ? undefined : writtenOf(expression);
  if (kind === 'LAST') {
    if (count !== undefined && count >= 0 && !written) return { kind, count };
  } else if (count === undefined) {
    if (kind === 'REDACT') return { kind, constant: written };
    if (kind === 'EXPRESSION' && written) return { kind, expression: written };
    if (kind !== 'EXPRESSION' && !written) return { kind };
  }
  throw new WeirError('INVALID_ARGUMENT', `The mask's fields do not fit its kind, ${kind}`, {
    suggestion: 'LAST needs a count of 0 or more, EXPRESSION needs an expression, and REDACT may have one.',
  });
}
