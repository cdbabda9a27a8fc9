import { Option, type Command } from 'commander';
import { FORMATS, type Format } from './formats.js';

export interface SqlFlags {
  readonly file?: string;
  readonly format?: Format;
  readonly output?: string;
}

export function registerSqlCommand(program: Command): void {
  program
    .command('sql')
    .description('Run statements on a server; with none, open a prompt')
    .argument('[statements]', 'statements, separated by semicolons; the last one gives the result')
    .option('-f, --file <file>', 'read the statements from a file, or from standard input if it is -')
    .addOption(
      new Option('--format <format>', "default: by the output file's extension, or else table").choices(
        FORMATS,
      ),
    )
    .option('-o, --output <file>', 'write the result to a file, whole or not at all')
    .addHelpText(
      'after',
      '\nWEIR_URL names the server (default http://127.0.0.1:8080), and WEIR_TOKEN signs you in.',
    )
    .action(async (statements: string | undefined, flags: SqlFlags) => {
      const { runSqlCommand } = await import('./run.js');
      await runSqlCommand(statements, flags);
    });
}
