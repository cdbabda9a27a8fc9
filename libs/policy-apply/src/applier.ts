import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { loadLists } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import {
  accessWith,
  resolve,
  travelling,
  ValueReader,
  withRehearsed,
  World,
  type Plan,
  type Resolution,
  type State,
} from '#lib/policy-files';
import { Database } from '#lib/store/internal';
import { batchesOf, type Batch } from './batches.js';
import { Ledger, type Origin } from './ledger.js';
import { StepRunner } from './step-runner.js';
import { stepsOf } from './steps.js';
import { tried } from './trial.js';

/** Carries out a plan. Only doing so shows where lineage takes a tag, so the plans that it gives include that. */
@Injectable()
export class Applier {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly ledger: Ledger,
    private readonly runner: StepRunner,
  ) {}

  /** Before the change. */
  prepare(caller: Caller, subject: Subject, resolution: Resolution): Promise<Batch[]> {
    const steps = stepsOf(resolution.edits, resolution.current, subject);
    return this.runner.prepare(caller, subject, steps, resolution);
  }

  /** Inside the change. `prepared` must be of the revision just before it. */
  async apply(
    caller: Caller,
    subject: Subject,
    plan: Plan,
    resolution: Resolution,
    origin: Origin,
    prepared?: readonly Batch[],
  ): Promise<Plan> {
    await this.run(caller, subject, resolution, prepared);
    // This gives what was created its ids, and proves that the steps led where the plan said.
    const [world, yaml] = [await this.reloaded(resolution.current), new ValueReader()];
    const settled = resolve(resolution.folder, { world, allowEmpty: true }, yaml);
    if (settled.edits.length > 0 || yaml.failed)
      throw new Error(`Applying ${plan.folder} did not reach its target`);
    await this.ledger.record(caller, settled, new Set(resolution.edits.map(({ key }) => key)), origin);
    return movesTags(resolution) ? followed(plan, resolution, subject, world.state) : plan;
  }

  /** Where tags or masks would travel, makes the changes and rolls them back. */
  async rehearse(caller: Caller, plan: Plan, resolution: Resolution): Promise<Plan> {
    if (!movesTags(resolution)) return plan;
    try {
      const [viewer, lists] = await tried<[Subject, Partial<State>]>((rollBack) =>
        this.gatekeeper.change(caller, 'PLAN POLICIES', async (subject) => {
          await this.run(caller, subject, resolution);
          return rollBack([subject, await loadLists(this.database, ['assignments', 'masks'])]);
        }),
      );
      return await followed(plan, resolution, viewer, lists);
    } catch (error) {
      if (!(error instanceof WeirError) || error.status >= 500) throw error;
      const message = `Tags and masks could not be followed along lineage. ${error.problem}.`;
      return {
        ...plan,
        problems: [
          ...plan.problems,
          { severity: 'WARNING', location: null, message, suggestion: error.suggestion ?? null },
        ],
      };
    }
  }

  /** Tables and views take longest to load, and files declare the definition of neither. */
  private async reloaded({ state }: World): Promise<World> {
    const { revision: _revision, tables: _tables, views, ...others } = state;
    // A view keeps copies of its functions.
    const changeable = views.some(({ query }) => query?.functions) ? { ...others, views } : others;
    const lists = await loadLists(
      this.database,
      Object.keys(changeable) as Exclude<keyof State, 'revision'>[],
    );
    return new World({ ...state, ...lists, revision: this.database.revision });
  }

  private run(
    caller: Caller,
    subject: Subject,
    { edits, current, target }: Resolution,
    prepared?: readonly Batch[],
  ): Promise<void> {
    return this.runner.run(caller, prepared ?? batchesOf(stepsOf(edits, current, subject)), target);
  }
}

function movesTags(resolution: Resolution): boolean {
  return travelling(resolution).length > 0;
}

async function followed(
  plan: Plan,
  resolution: Resolution,
  viewer: Subject,
  rehearsed: Partial<State>,
): Promise<Plan> {
  const access = await accessWith(resolution, viewer, withRehearsed(resolution, rehearsed));
  return { ...plan, access, widens: access.some(({ widens }) => widens) };
}
