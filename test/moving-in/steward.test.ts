import { afterAll, afterEach, beforeAll, describe, vi } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import { followTagCases } from './steward-erasure.cases.js';
import { leaverCases } from './steward-leavers.cases.js';
import { droppedInPlanCases } from './steward-plans.cases.js';
import { renameCases } from './steward-renames.cases.js';

let weir: TestWeir;

beforeAll(async () => {
  weir = await startWeir();
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

describe('FOLLOW TAG', () => {
  followTagCases(() => weir);
});

describe('a leaver', () => {
  leaverCases(() => weir);
});

describe('a dropped object in policy files', () => {
  droppedInPlanCases(() => weir);
});

describe('an outside rename', () => {
  renameCases(() => weir);
});
