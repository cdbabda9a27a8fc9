export { AccessModule } from './access.module.js';

export type { Admitted, TableAccess } from './admission.js';
export {
  AccessExplainer,
  type AccessExplanation,
  type PolicyExplanation,
} from './reports/access-explainer.js';
export { AccessReport, type ReaderInfo } from './reports/access-report.js';
export { AccessSurveys, type SurveyScope } from './reports/access-surveys.js';
export type { ReadableInfo, TagReaderInfo } from './reports/survey-rows.js';
export { explainMask, type MaskExplanation } from './reports/mask-explanation.js';
export type { AdmittedQuery, AdmittedTable, ConstantView } from './query-admission.js';
export type { NamedSystemTable, SystemScan, SystemTable, SystemTableUse } from './system-tables.js';
