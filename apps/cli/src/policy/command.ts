import { Option, type Command } from 'commander';

export interface FolderFlags {
  readonly snapshot?: string;
  readonly allowEmpty?: boolean;
}

export interface ExportFlags {
  readonly name?: string;
  readonly manage?: string[];
  readonly force?: boolean;
}

export interface ValidateFlags extends FolderFlags {
  readonly format: 'text' | 'json';
  readonly strict?: boolean;
}

export interface TestFlags extends FolderFlags {
  readonly format: 'text' | 'json' | 'junit';
  readonly junit?: string;
}

export interface PlanFlags extends FolderFlags {
  readonly format: 'text' | 'json' | 'markdown';
  readonly out?: string;
  readonly failOn?: 'widen' | 'drift' | 'change';
  readonly detailedExitcode?: boolean;
}

export interface ApplyFlags extends FolderFlags {
  readonly format: PlanFlags['format'];
  readonly plan?: string;
  readonly yes?: boolean;
  readonly commit?: string;
  readonly author?: string;
}

const formats = (...choices: string[]): Option =>
  new Option('--format <format>', 'how to print the result')
    .choices(['text', 'json', ...choices])
    .default('text');

export function registerPolicyCommands(program: Command): void {
  const policy = program
    .command('policy')
    .description('Keep grants, tags, filters and masks in a folder of YAML files')
    .addHelpText(
      'after',
      '\nWEIR_URL names the server (default http://127.0.0.1:8080), and WEIR_TOKEN signs you in.',
    );
  const onFolder = (name: string, description: string): Command =>
    policy
      .command(name)
      .description(description)
      .argument('<folder>')
      .option('--allow-empty', 'let the files take everything off a catalog or a schema');
  const offlineToo = (name: string, description: string): Command =>
    onFolder(name, description).option('--snapshot <file>', 'work offline, from a snapshot of the state');

  policy
    .command('export')
    .description("Write today's state as files")
    .argument('<folder>')
    .option(
      '--manage <names...>',
      'catalogs and schemas (default: all that you manage, with groups, tags and shares)',
    )
    .option('--name <name>', "the folder's name")
    .option('--force', 'replace the files of an earlier export')
    .action(async (folder: string, flags: ExportFlags) =>
      (await import('./export.js')).runExport(folder, flags),
    );
  offlineToo('validate', 'Report every problem in the files')
    .addOption(formats())
    .option('--strict', 'fail on warnings too')
    .action(async (folder: string, flags: ValidateFlags) =>
      (await import('./check.js')).runValidate(folder, flags),
    );
  offlineToo('test', "Run the folder's tests on the state that it asks for")
    .addOption(formats('junit'))
    .option('--junit <file>', 'also write a JUnit report')
    .action(async (folder: string, flags: TestFlags) => (await import('./check.js')).runTest(folder, flags));
  offlineToo('plan', 'Show who would gain and lose access, and what would change')
    .addOption(formats('markdown'))
    .option('--out <file>', 'save the plan, for apply --plan')
    .addOption(
      new Option('--fail-on <what>', 'exit 1 if the plan holds it').choices(['widen', 'drift', 'change']),
    )
    .option('--detailed-exitcode', 'exit 2 where there are changes')
    .action(async (folder: string, flags: PlanFlags) => (await import('./plan.js')).runPlan(folder, flags));
  onFolder('apply', 'Make the changes, all or none')
    .addOption(formats('markdown'))
    .option('--plan <file>', 'apply only if this saved plan still holds, without asking')
    .option('-y, --yes', 'do not ask')
    .option('--commit <id>', "the commit to record (default: git's HEAD)")
    .option('--author <name>', "the author to record (default: that of git's HEAD)")
    .action(async (folder: string, flags: ApplyFlags) => (await import('./plan.js')).runApply(folder, flags));
  policy
    .command('snapshot')
    .description('Save the state that validate, test and plan need to work offline')
    .argument('<file>')
    .action(async (file: string) => (await import('./export.js')).runSnapshot(file));
  policy
    .command('release')
    .description('Make the server forget a folder; all that it declared stays')
    .argument('<name>')
    .action(async (name: string) => (await import('./server.js')).PolicyServer.connect().release(name));
  policy
    .command('schema')
    .description('Print the JSON Schema of the files, for editors')
    .action(async () => void process.stdout.write((await import('#lib/policy-files')).schemaText()));
}
