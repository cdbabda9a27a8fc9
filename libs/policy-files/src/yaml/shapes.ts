import type { Json } from '#lib/expr';

/** A piece of JSON Schema. The readers take their keys from the same pieces, so the two cannot differ. */
export type Shape = { readonly [keyword: string]: Json };

/** An editor takes `007` for a number and `true` for a Boolean, where Weir sees text. */
const SCALAR = ['string', 'number', 'boolean', 'null'];

export const text = (description: string): Shape => ({ description, type: SCALAR });

export const texts = (description: string): Shape => ({
  description,
  type: [...SCALAR, 'array'],
  items: { type: SCALAR },
});

export const flag = (description: string): Shape => ({ description, type: ['boolean', 'string', 'null'] });

export const byName = (description: string, value: Shape): Shape => ({
  description,
  type: ['object', 'null'],
  additionalProperties: value,
});

export const record = (properties: Readonly<Record<string, Shape>>): Shape => ({
  type: ['object', 'null'],
  properties,
  patternProperties: { '^x-': {} },
  additionalProperties: false,
});

export const tagPairs = (description: string): Shape => ({
  description: `${description} Keys with values, or a list of keys.`,
  type: [...SCALAR, 'array', 'object'],
  additionalProperties: { type: SCALAR },
});
