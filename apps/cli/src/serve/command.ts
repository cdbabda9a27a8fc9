import { Option, type Command } from 'commander';
import { SETTINGS, type Setting, type SettingName, type SettingValues } from '#server/settings';
import { serveUntilSignal } from './until-signal.js';

export function registerServeCommand(program: Command): void {
  const command = program.command('serve').description('Run the server');
  const flagValues = addSettingFlags(command, Object.keys(SETTINGS) as SettingName[]);
  const withoutFlag = Object.values<Setting>(SETTINGS).filter(({ flag }) => !flag);
  const lines = withoutFlag.map(({ variable, help }) => `  ${variable.padEnd(26)}${help}`);
  command.addHelpText('after', `\nSecrets have a variable and no flag:\n${lines.join('\n')}`);
  command.action(async () => {
    const { readConfiguration, startServer } = await import('#server');
    const options = readConfiguration(flagValues(), process.env);
    await serveUntilSignal(async () => {
      const server = await startServer(options);
      if (server.gatewayUrl !== server.url) console.log(`The S3 gateway is at ${server.gatewayUrl}`);
      console.log(`Weir is serving at ${server.url}`);
      return server;
    });
  });
}

/** Adds the flags of these settings. The result reads what the user gave, once the command runs. */
export function addSettingFlags(command: Command, names: readonly SettingName[]): () => SettingValues {
  const options = names.flatMap((name) => {
    const { flag, variable, help, fallback, repeatable }: Setting = SETTINGS[name];
    if (!flag) return [];
    const option = new Option(flag, `${help} (${variable}${fallback ? `, default ${fallback}` : ''})`);
    if (repeatable) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
    command.addOption(option);
    return [{ name, option }];
  });
  return () =>
    Object.fromEntries(
      options.map(({ name, option }) => [name, command.getOptionValue(option.attributeName())]),
    );
}
