import { createRequire } from 'node:module';
import { Command } from 'commander';
import { registerBackupCommands } from './backup/command.js';
import { registerDemoCommand } from './demo/command.js';
import { registerPolicyCommands } from './policy/command.js';
import { registerServeCommand } from './serve/command.js';
import { registerSqlCommand } from './sql/command.js';
import { registerTableCommands } from './table/index.js';

/** Each command loads its libraries only when it runs, so that the others start quickly. */
export function createProgram(): Command {
  const manifest = createRequire(import.meta.url)('weir/package.json') as Record<
    'version' | 'description',
    string
  >;
  const program = new Command('weir').description(manifest.description).version(manifest.version);
  registerServeCommand(program);
  registerDemoCommand(program);
  registerSqlCommand(program);
  registerTableCommands(program);
  registerBackupCommands(program);
  registerPolicyCommands(program);
  return program;
}
