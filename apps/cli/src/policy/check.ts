import type { TestReport } from '#lib/policy-files';
import { intoFile, standardOutput } from '../output/sink.js';
import type { TestFlags, ValidateFlags } from './command.js';
import { requestFor, reviewerFor } from './folder.js';
import { junitOf } from './junit.js';
import { counted, jsonOf, placeOf, problemLine, textOf } from './words.js';

export async function runValidate(folder: string, flags: ValidateFlags): Promise<void> {
  const request = await requestFor(folder, flags);
  const validation = await (await reviewerFor(flags)).validate(request);
  const { valid, problems } = validation;
  const count = (severity: string): string =>
    counted(problems.filter((each) => each.severity === severity).length, severity.toLowerCase());
  const summary = `${counted(request.files.length, 'file')}, ${count('ERROR')}, ${count('WARNING')}.`;
  await standardOutput(
    flags.format === 'json'
      ? jsonOf(validation)
      : textOf([...problems.map((each) => problemLine(folder, each)), summary]),
  );
  if (!valid || (flags.strict && problems.length > 0)) process.exitCode = 1;
}

export async function runTest(folder: string, flags: TestFlags): Promise<void> {
  const request = await requestFor(folder, flags);
  const report = await (await reviewerFor(flags)).test(request);
  if (flags.junit) await intoFile(flags.junit, (sink) => sink(junitOf(folder, report)));
  const print = { text: reportText, junit: junitOf, json: () => jsonOf(report) }[flags.format];
  await standardOutput(print(folder, report));
  if (!report.valid || report.results.some(({ passed }) => !passed)) process.exitCode = 1;
}

function reportText(folder: string, { valid, problems, results }: TestReport): string {
  const failed = results.filter(({ passed }) => !passed);
  const summary =
    results.length > 0
      ? `${results.length - failed.length} passed, ${failed.length} failed.`
      : 'The folder holds no tests.';
  return textOf([
    ...problems.map((problem) => problemLine(folder, problem)),
    ...failed.flatMap(({ suite, name, location, failures, explanation }) => [
      `FAILED ${suite}: ${name} (${placeOf(folder, location)})`,
      ...failures.map((line) => `  ${line}`),
      ...explanation.map((line) => `    ${line}`),
      '',
    ]),
    valid ? summary : 'No test ran, as the files are not valid.',
  ]);
}
