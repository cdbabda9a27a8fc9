import { afterAll, beforeAll } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import { governedCases } from './governed.cases.js';
import { lineageCases } from './lineage.cases.js';
import { decimalCases } from './decimals.cases.js';
import { resultCases } from './results.cases.js';
import { tpchCases } from './tpch.cases.js';
import { viewCases } from './views.cases.js';

let weir: TestWeir;
beforeAll(async () => {
  weir = await startWeir();
  await weir.sql('CREATE CATALOG q');
});
afterAll(() => weir.stop());

resultCases(() => weir);
tpchCases(() => weir);
governedCases(() => weir);
viewCases(() => weir);
lineageCases(() => weir);
decimalCases(() => weir);
