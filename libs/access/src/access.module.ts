import { Module } from '@nestjs/common';
import { CatalogModule } from '#lib/catalog';
import { IdentityModule } from '#lib/identity';
import { StoreModule } from '#lib/store';
import { Admission } from './admission.js';
import { AccessExplainer } from './reports/access-explainer.js';
import { AccessReport } from './reports/access-report.js';
import { SystemTables } from './system-tables.js';
import { AccessSurveys } from './reports/access-surveys.js';
import { TableReaders } from './table-readers.js';
import { QueryAdmission } from './query-admission.js';

const EXPORTED = [
  AccessExplainer,
  AccessReport,
  AccessSurveys,
  Admission,
  SystemTables,
  TableReaders,
  QueryAdmission,
];

@Module({
  imports: [CatalogModule, IdentityModule, StoreModule],
  providers: EXPORTED,
  exports: EXPORTED,
})
export class AccessModule {}
