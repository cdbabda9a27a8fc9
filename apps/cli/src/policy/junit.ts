import type { TestReport, TestResult } from '#lib/policy-files';
import { printable } from '../output/printable.js';
import { problemLine } from './words.js';

function xml(text: string): string {
  return printable(text)
    .replaceAll(/[\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Files that are not valid count as one failed test, so that no report of them is green. */
export function junitOf(folder: string, { valid, problems, results }: TestReport): string {
  const failures = problems.map((problem) => problemLine(folder, problem));
  const location = { file: '.', line: 1, column: 1 };
  const all: readonly TestResult[] = valid
    ? results
    : [{ suite: 'files', name: 'are valid', location, passed: false, failures, explanation: [] }];
  const counts = (some: readonly TestResult[]): string =>
    `tests="${some.length}" failures="${some.filter(({ passed }) => !passed).length}"`;
  const suites = new Map<string, TestResult[]>();
  for (const result of all) if (!suites.get(result.suite)?.push(result)) suites.set(result.suite, [result]);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="weir policy test" ${counts(all)}>`,
    ...[...suites].flatMap(([suite, own]) => [
      `  <testsuite name="${xml(suite)}" ${counts(own)}>`,
      ...own.map(caseOf),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ].join('\n');
}

function caseOf({ suite, name, location, passed, failures, explanation }: TestResult): string {
  const head = `    <testcase classname="${xml(suite)}" name="${xml(name)}" file="${xml(location.file)}" line="${location.line}"`;
  if (passed) return `${head}/>`;
  const body = [...failures, ...explanation].map(xml).join('\n');
  return `${head}>\n      <failure message="${xml(failures[0] ?? '')}">${body}</failure>\n    </testcase>`;
}
