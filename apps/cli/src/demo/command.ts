import type { Command } from 'commander';
import { addSettingFlags } from '../serve/command.js';

export function registerDemoCommand(program: Command): void {
  const command = program
    .command('demo')
    .description('Serve a fresh example lakehouse, and print what to try');
  const flagValues = addSettingFlags(command, ['host', 'port', 'gatewayPort']);
  command.action(async () => {
    const { runDemo } = await import('./run.js');
    await runDemo(flagValues());
  });
}
