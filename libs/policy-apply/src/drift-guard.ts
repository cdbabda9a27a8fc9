import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import {
  compareAccess,
  describe,
  isRedefinition,
  withEdits,
  withUsersRenewed,
  World,
  type Edit,
  type Plan,
  type Resolution,
} from '#lib/policy-files';
import { Ledger } from './ledger.js';
import { looseningBy } from './loosening.js';

const MAX_NAMED = 20;

/** Keeps an apply whose plan nobody reviewed from widening access by undoing what was done outside the files. */
@Injectable()
export class DriftGuard {
  constructor(private readonly ledger: Ledger) {}

  /** Inside a read or a change that sees the state that was planned on. */
  async check(plan: Plan, resolution: Resolution): Promise<void> {
    const name = resolution.folder.name.text;
    const undoing = await this.undoing(name, resolution);
    const judged = (verdict: string): Edit[] =>
      undoing.filter((edit) => looseningBy(edit, resolution) === verdict);
    const widening = [...judged('yes'), ...(await wideningAmong(judged('maybe'), resolution))];
    const lines = [
      ...(await this.recreated(name, resolution)).map((label) => `${label} was dropped or renamed`),
      ...widening.map((edit) => driftLine(edit, plan, resolution)),
    ];
    if (lines.length === 0) return;
    const more = lines.length > MAX_NAMED ? `; and ${lines.length - MAX_NAMED} more` : '';
    throw new WeirError(
      'REVIEW_NEEDED',
      `Nothing was applied, as it would widen access by undoing what was done outside the files: ${lines.slice(0, MAX_NAMED).join('; ')}${more}`,
      {
        suggestion:
          'To keep that, write it into the files, as `weir policy export` shows it. To undo it, review ' +
          '`weir policy plan FOLDER --out plan.json` and run `weir policy apply FOLDER --plan plan.json`.',
      },
    );
  }

  /** The edits that start from something other than what the files last applied, which on a first apply is nothing. */
  private async undoing(folder: string, { edits }: Resolution): Promise<Edit[]> {
    const applied = await this.ledger.values(folder);
    const dropped = new Set(
      edits.filter(({ list, after }) => list === 'shares' && !after).map(({ objectId }) => objectId),
    );
    return edits.filter(
      ({ key, objectId, before }) => applied.get(key) !== before?.value && !dropped.has(objectId),
    );
  }

  /** Groups and shares that the files made before. They would come back under new ids, with their members and grants. */
  private async recreated(folder: string, { edits }: Resolution): Promise<string[]> {
    const labels = edits.flatMap((edit) => {
      if (edit.before || (edit.list !== 'principals' && edit.list !== 'shares')) return [];
      return [`${edit.list === 'shares' ? 'share' : 'group'} ${edit.after!.row.name}`];
    });
    if (labels.length === 0) return [];
    const known = (await this.ledger.descriptions(folder, ['principals', 'shares'])).map(
      (text) => `${text.toLowerCase()}, comment`,
    );
    return labels.filter((label) => known.some((text) => text.startsWith(`${label.toLowerCase()}, comment`)));
  }
}

/** Compares the target with what it would be if the drift stayed, so that the files' own changes do not count. */
async function wideningAmong(edits: readonly Edit[], { target }: Resolution): Promise<readonly Edit[]> {
  const widens = async (some: readonly Edit[]): Promise<boolean> => {
    const reversed = some.map((edit) => ({ ...edit, before: edit.after, after: edit.before }) as Edit);
    const replacedIds = some.filter(isRedefinition).map(({ objectId }) => objectId);
    const { world: before, renewals } = withUsersRenewed(
      new World(withEdits(target.state, reversed)),
      replacedIds,
    );
    if (renewals.some(({ error }) => error)) return true;
    const access = await compareAccess({ before, after: target, edits: some, shows: () => true });
    return access.some((change) => change.widens);
  };
  if (edits.length === 0 || !(await widens(edits))) return [];
  if (edits.length === 1 || edits.length > MAX_NAMED) return edits;
  const alone: Edit[] = [];
  for (const edit of edits) if (await widens([edit])) alone.push(edit);
  return alone.length > 0 ? alone : edits;
}

function driftLine({ before, after }: Edit, { drift }: Plan, { current, target }: Resolution): string {
  const description = before ? describe(before, current) : describe(after!, target);
  const by = drift.find((each) => each.description === description)?.by;
  return `${description} was ${before ? 'set' : 'removed'}${by ? ` by ${by}` : ''}`;
}
