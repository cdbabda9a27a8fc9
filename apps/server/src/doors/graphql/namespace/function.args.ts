import { ArgsType, Field, InputType } from '@nestjs/graphql';
import type { FunctionCreation } from '#lib/catalog';
import { typeName } from '#lib/expr';
import { parseDataType, parseExpression, parseParameters } from '#lib/sql';
import { CreateArgs, FULL_NAME } from './target.js';

const PARAMETERS = { defaultValue: '', description: 'As in SQL, such as "region STRING, n INT DEFAULT 4".' };
const RETURNS = { nullable: true, description: "By default, the body's type." };
const BODY = { description: "An expression. Short names in it are completed from the function's schema." };
const REPLACED_BODY = {
  nullable: true,
  description:
    'With `orReplace`: the body as it was read. If it has changed since, the error is EDIT_CONFLICT.',
};

@ArgsType()
export class CreateFunctionArgs extends CreateArgs {
  @Field(() => String, PARAMETERS) parameters!: string;
  @Field(() => String, RETURNS) returns?: string;
  @Field(() => String, BODY) body!: string;
  @Field(() => Boolean, { defaultValue: false }) orReplace!: boolean;
  @Field(() => String, REPLACED_BODY) replacedBody?: string;
}

@InputType({ description: 'A function of this name is replaced.' })
export class ProposedFunction {
  @Field(() => String, FULL_NAME) name!: string;
  @Field(() => String, PARAMETERS) parameters!: string;
  @Field(() => String, RETURNS) returns?: string;
  @Field(() => String, BODY) body!: string;
}

export function definitionOf({
  parameters,
  returns,
  body,
}: ProposedFunction): Pick<FunctionCreation, 'parameters' | 'returns' | 'body'> {
  return {
    parameters: parseParameters(parameters),
    returns: returns === undefined ? undefined : typeName(parseDataType(returns)),
    body: { text: body.trim(), syntax: parseExpression(body) },
  };
}
