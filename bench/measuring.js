import { execFileSync } from 'node:child_process';

/** Shrinks every table, for a quick run. The targets are set for 1. */
export const SCALE = Number(process.env.WEIR_BENCH_SCALE ?? 1);

/** A size at that scale. */
export const scaled = (size) => Math.max(1, Math.round(size * SCALE));

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median milliseconds of each side. The sides take turns, so that other load falls on all of them. */
export async function inTurns(rounds, sides, { warmUp = Math.ceil(rounds / 5) } = {}) {
  const times = sides.map(() => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (let turn = 0; turn < sides.length; turn++) {
      const side = (round + turn) % sides.length;
      const started = performance.now();
      await sides[side](round);
      if (round >= warmUp) times[side].push(performance.now() - started);
    }
  }
  return times.map(median);
}

/** Runs one measurement in a process of its own, so that it starts cold and its peak memory is its own. */
export function inProcess(program, args) {
  // On Linux a child's peak memory starts at its parent's size, so a shell stands between the two.
  const throughShell = ['-c', '"$@"; exit $?', 'sh', program, ...args];
  return JSON.parse(execFileSync('sh', throughShell, { encoding: 'utf8' }));
}

export const medianOf = (runs, key) => median(runs.map((run) => run[key]));

/** The two sides take turns, so that other load on the machine falls on both. */
export function takingTurns(rounds, measureWeir, measurePeer) {
  const pairs = Array.from({ length: rounds }, () => [measureWeir(), measurePeer()]);
  const [weir, peer] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  const compared = (key, unit) => ({ weir: medianOf(weir, key), peer: medianOf(peer, key), unit });
  return { weir, peer, compared };
}

/** The result of `work`, with the time that it took and the CPU time of all threads. */
export async function timed(work) {
  const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  return { ...result, seconds: (performance.now() - started) / 1e3, cpuSeconds: (user + system) / 1e6 };
}

/** Ends a process that `inProcess` started. */
export function report(result) {
  console.log(JSON.stringify({ ...result, megabytes: process.resourceUsage().maxRSS / 1024 }));
}
