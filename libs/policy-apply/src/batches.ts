import { WeirError } from '#lib/errors';
import { describe, type List, type World } from '#lib/policy-files';
import type { Step } from './steps.js';

export interface Batch {
  readonly list: List;
  readonly steps: [Step, ...Step[]];
  /** Set where the steps were checked before the change began. */
  save?: (() => Promise<unknown>) | undefined;
}

/**
 * The lists whose steps cannot undo a check that a later batch has passed.
 * The grants that come before tags only give access: see the phases in steps.ts.
 */
const UNAFFECTED_BY: Partial<Record<List, readonly List[]>> = {
  grants: ['principals', 'shares', 'tags', 'assignments', 'filters', 'masks', 'floors'],
  assignments: ['principals', 'shares', 'grants'],
};

/** Grants that follow each other are made together, and so are tags and functions. Any other step is alone. */
export function batchesOf(steps: readonly Step[]): Batch[] {
  const batches: Batch[] = [];
  for (const step of steps) {
    const [last, { list }] = [batches.at(-1), step.declaration];
    if (last?.list === list && ['grants', 'assignments', 'functions'].includes(list)) last.steps.push(step);
    else batches.push({ list, steps: [step] });
  }
  return batches;
}

/** Whether the batch's checks and audit records are the same before the change as at its turn in it. */
export function isCheckableAhead(batches: readonly Batch[], index: number, current: World): boolean {
  const { list, steps } = batches[index]!;
  const harmless = UNAFFECTED_BY[list];
  if (!harmless || batches.slice(0, index).some((earlier) => !harmless.includes(earlier.list))) return false;
  // Setting an unknown key defines it, which a read cannot do.
  const keys = new Set(current.state.tags.map(({ name }) => name));
  return steps.every(
    ({ declaration }) => declaration.list !== 'assignments' || keys.has(declaration.row.key),
  );
}

export function blameIn({ steps }: Batch, world: World): (error: WeirError, index: number) => WeirError {
  return (error, index) => {
    const { does, declaration } = steps[index]!;
    const deed = `${does === 'remove' ? 'remove' : 'make'} ${describe(declaration, world)}`;
    return new WeirError(error.code, `Nothing was applied. Cannot ${deed}: ${error.problem}`, {
      suggestion: error.suggestion,
      refusal: error.refusal,
    });
  };
}
