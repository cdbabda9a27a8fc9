// Runs bench/*.bench.js, or only those named, and prints one table.
// `npm run bench` gives the servers in this process the thread pool of `weir serve`.
//
// A bench file default-exports an async function that returns rows of
// { work, weir, peer, unit, ratio, target }. `ratio` defaults to weir / peer. `target` is the most that the
// ratio may be, or { atMost } or { atLeast }; a row without one is only reported.
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import stayOnLoopback from '../test/support/loopback.js';

const SUFFIX = '.bench.js';

function figure(value, unit = '') {
  if (typeof value !== 'number') return value ?? '';
  const rounded = Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3));
  return `${rounded.toLocaleString('en-US', { maximumFractionDigits: 6 })} ${unit}`.trim();
}

function judge({ work, weir, peer, unit, ratio = weir / peer, target }) {
  const { atMost, atLeast } = typeof target === 'number' ? { atMost: target } : (target ?? {});
  const cells = [work, figure(weir, unit), figure(peer, unit), Number.isNaN(ratio) ? '' : figure(ratio)];
  if (atMost !== undefined)
    return [...cells, `at most ${figure(atMost)}`, ratio <= atMost ? 'met' : 'NOT MET'];
  if (atLeast !== undefined) {
    return [...cells, `at least ${figure(atLeast)}`, ratio >= atLeast ? 'met' : 'NOT MET'];
  }
  return [...cells, '', ''];
}

function printTable(header, rows) {
  const widths = header.map((_, index) => Math.max(...[header, ...rows].map((row) => row[index].length)));
  for (const row of [header, widths.map((width) => '-'.repeat(width)), ...rows]) {
    console.log(`| ${row.map((cell, index) => cell.padEnd(widths[index])).join(' | ')} |`);
  }
}

const available = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const names = process.argv.length > 2 ? process.argv.slice(2) : available;
const unknown = names.find((name) => !available.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark named ${unknown}. Choose from: ${available.join(', ')}.`);
  process.exit(1);
}

await stayOnLoopback();
const rows = [];
for (const name of names) {
  console.error(`Running ${name}`);
  try {
    const { default: run } = await import(`./${name}${SUFFIX}`);
    rows.push(...(await run()).map(judge));
  } catch (error) {
    console.error(error);
    rows.push([name, '', '', '', '', 'FAILED']);
    process.exitCode = 1;
  }
}
const memory = Math.round(totalmem() / 2 ** 30);
console.log(`${cpus().length} cores (${cpus()[0]?.model}), ${memory} GiB, Node ${process.versions.node}\n`);
printTable(['Work', 'Weir', 'Peer', 'Ratio', 'Target', 'Result'], rows);
