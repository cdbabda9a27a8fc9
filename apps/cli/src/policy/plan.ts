import { createInterface } from 'node:readline/promises';
import { WeirError } from '#lib/errors';
import type { Plan } from '#lib/policy-files';
import { tell } from '../output/messages.js';
import { intoFile, standardOutput } from '../output/sink.js';
import { readScript } from '../sql/script.js';
import type { ApplyFlags, PlanFlags } from './command.js';
import { requestFor, reviewerFor } from './folder.js';
import { headOf } from './git.js';
import { renderPlan } from './render-plan.js';
import { PolicyServer } from './server.js';
import { counted, jsonOf } from './words.js';

const FAILURES: Record<NonNullable<PlanFlags['failOn']>, (plan: Plan) => string | false> = {
  widen: ({ widens }) => widens && 'The plan widens access, or is not proved not to',
  drift: ({ drift }) => drift.some(({ undone }) => undone) && 'Changes were made outside the files',
  change: ({ changes }) => changes.length > 0 && 'The plan has changes',
};

export async function runPlan(folder: string, flags: PlanFlags): Promise<void> {
  const request = await requestFor(folder, flags);
  const plan = await (await reviewerFor(flags)).plan(request);
  await standardOutput(renderPlan(folder, plan, flags.format));
  requireValid(plan);
  if (flags.out) await intoFile(flags.out, (sink) => sink(jsonOf(plan)));
  const failure = flags.failOn && FAILURES[flags.failOn](plan);
  if (failure) throw new WeirError('INVALID_ARGUMENT', failure);
  if (flags.detailedExitcode && plan.changes.length > 0) process.exitCode = 2;
}

export async function runApply(folder: string, flags: ApplyFlags): Promise<void> {
  const request = await requestFor(folder, flags);
  const server = PolicyServer.connect();
  const saved = flags.plan === undefined ? undefined : await fingerprintIn(flags.plan);
  const plan = await server.plan(request);
  const asks = saved === undefined && !flags.yes && plan.changes.length > 0;
  if (asks || !plan.valid) await standardOutput(renderPlan(folder, plan, flags.format));
  requireValid(plan);
  if (asks) await confirm();

  const head = flags.commit === undefined ? await headOf(folder) : {};
  const applied = await server.apply({
    ...request,
    fingerprint: saved ?? (flags.yes ? undefined : (plan.fingerprint ?? undefined)),
    commit: flags.commit ?? head.commit,
    author: flags.author ?? head.author,
  });
  if (!asks) await standardOutput(renderPlan(folder, applied, flags.format));
  if (applied.changes.length > 0) tell(`Applied ${counted(applied.changes.length, 'change')}.`);
}

function requireValid({ valid, problems }: Plan): void {
  if (valid) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `The files have ${counted(problems.filter(({ severity }) => severity === 'ERROR').length, 'error')}`,
  );
}

async function fingerprintIn(path: string): Promise<string> {
  const text = await readScript(path);
  try {
    const { fingerprint } = JSON.parse(text) as Plan;
    if (typeof fingerprint === 'string') return fingerprint;
  } catch {
    // Refused below, like any other file that is no plan.
  }
  throw new WeirError('INVALID_ARGUMENT', `${path} is not a saved plan`, {
    suggestion: 'Save one with `weir policy plan --out FILE`.',
  });
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY)
    throw new WeirError('CANCELLED', 'Nothing was applied, as there is no terminal to ask at', {
      suggestion: 'Pass --yes or --plan.',
    });
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await prompt.question('Apply these changes? [y/N] ').catch(() => '');
  prompt.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new WeirError('CANCELLED', 'Nothing was applied');
}
