import type { KeyValueInput } from '../api/generated';

const PROPERTIES = {
  column: 'weir.retention.column',
  rows: 'weir.retention.duration',
  files: 'delta.deletedFileRetentionDuration',
  log: 'delta.logRetentionDuration',
  mode: 'weir.retention.mode',
};

type Setting = keyof typeof PROPERTIES;
/** As the form shows them. Empty where the property is not set. */
export type Settings = Record<Setting, string>;

const SETTINGS = Object.keys(PROPERTIES) as Setting[];

export function settingsOf(properties: readonly KeyValueInput[]): Settings {
  const valueOf = (setting: Setting): string =>
    properties.find(({ key }) => key.toLowerCase() === PROPERTIES[setting].toLowerCase())?.value ?? '';
  const interval = (setting: Setting): string => valueOf(setting).replace(/^interval /, '');
  const mode = valueOf('mode').trim().toLowerCase();
  return {
    column: valueOf('column'),
    rows: valueOf('rows'),
    files: interval('files'),
    log: interval('log'),
    mode: mode === 'enforce' ? '' : mode,
  };
}

/** Only what was touched, so that a default stays a default and a floor's value stays the floor's. */
export function changeOf(
  before: Settings,
  entered: (setting: Setting) => string,
): { set: KeyValueInput[]; unset: string[] } {
  const touched = SETTINGS.filter((setting) => entered(setting) !== before[setting]);
  const isSet = (setting: Setting): boolean => entered(setting).trim() !== '';
  if (touched.length === 0) throw new Error('Nothing is changed yet.');
  if ((touched.includes('column') || touched.includes('rows')) && isSet('column') !== isSet('rows'))
    throw new Error('Row expiry takes both a column and a time. To turn it off, clear both.');
  return {
    set: touched.filter(isSet).map((setting) => ({
      key: PROPERTIES[setting],
      value: setting === 'column' ? entered(setting) : entered(setting).trim(),
    })),
    unset: touched.filter((setting) => !isSet(setting)).map((setting) => PROPERTIES[setting]),
  };
}
