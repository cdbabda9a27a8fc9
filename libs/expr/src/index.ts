export type * from './data-type.js';
export type * from './expr.js';
export type * from './query-syntax.js';
export type * from './syntax.js';
export { bind, constantOf, type Bindings } from './bind.js';
export { assertShallow, isBounded, termsOf, tooDeep } from './check/bounds.js';
export { call, functionNameOf, functionNames, requireArity } from './check/call.js';
export { check, checkPredicate } from './check/checker.js';
export { assignTo, unify, unifyCompared } from './check/coercion.js';
export { inlineCall, scopeOfBody } from './check/inlining.js';
export { refuseAggregate, subqueriesOf } from './check/lookup-syntax.js';
export { at } from './check/positions.js';
export type { Scope } from './check/scope.js';
export { canEvaluate, evaluate } from './evaluate.js';
export { failureOf, notComputable } from './failures.js';
export { Arguments } from './functions/arguments.js';
export { FUNCTIONS } from './functions/catalogue.js';
export { intervalMillis, portableInterval } from './interval.js';
export { digest, toJson, type Json } from './json.js';
export { EXPRESSION_LIMITS } from './limits.js';
export { formatName, RESERVED_WORDS } from './names.js';
export { likeAny } from './operators/like.js';
export { describe } from './print/describe.js';
export { printLiteral } from './print/literals.js';
export { print, type PrintOptions } from './print/print.js';
export { quoteName, type Dialect } from './print/quoting.js';
export { printType } from './print/type-names.js';
export { simplifyPredicate } from './simplify/predicate.js';
export { simplify } from './simplify/simplify.js';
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
export { mapSyntax, withoutPositions } from './tree/map-syntax.js';
export {
  commonNameOf,
  expressionsIn,
  onlyTableOf,
  tablesIn,
  walkOperands,
  walkSyntax,
} from './tree/syntax-traversal.js';
export { columnsOf, conjunctsOf, rewrite, walk } from './tree/traversal.js';
export {
  asDecimal,
  decimalType,
  fieldAt,
  isExact,
  isFloating,
  isIntegral,
  isNumeric,
  MAX_PRECISION,
  sameType,
  typeName,
  Types,
} from './type-rules.js';
export { formatScalar } from './values/format.js';
export { compareScalars } from './values/order.js';
export { parseNumber, parseScalar } from './values/parse.js';
export * from './tag-predicate.js';
