export type * from './data-type.js';
export type * from './expr.js';
export type * from './syntax.js';
export { formatName, RESERVED_WORDS } from './names.js';
export {
  and,
  caseWhen,
  cast,
  column,
  compare,
  FALSE,
  inSet,
  isFalse,
  isNull,
  isTrue,
  literal,
  not,
  nullOf,
  or,
  TRUE,
} from './tree/builders.js';
export { subqueriesOf, walkSyntax } from './tree/syntax-traversal.js';
export { columnsOf, mapChildren, rewrite, walk } from './tree/traversal.js';
export { fieldAt, sameType, typeName, Types } from './type-rules.js';
export { formatScalar } from './values/format.js';
export { compareScalars } from './values/order.js';
export { parseScalar } from './values/parse.js';
